// The server's tables of queue settings, rule attributes, counters and grants, from which the forms and charts are made.

import type { Figures } from "./types";

export interface FormField {
  name: string;
  position: number; // 0 leaves it out of the form.
  label: string;
  placeholder: string;
  choices?: Record<string, string>;
  text?: boolean;
}

interface Model {
  settings: (FormField & { fifoOnly: boolean; fixedAtCreation: boolean })[];
  rules: (FormField & { summary: string })[];
  counters: { member: keyof Figures; label: string; total: boolean }[];
  grants: { name: string; help: string }[];
}

declare const sluiceModel: Model; // The server puts it at the top of this script.

function inFormOrder<Field extends FormField>(fields: Field[]): Field[] {
  return fields.filter(({ position }) => position > 0).sort((one, other) => one.position - other.position);
}

export const settings = inFormOrder(sluiceModel.settings);
export const ruleAttributes = inFormOrder(sluiceModel.rules);
export const grantKinds = sluiceModel.grants;
export const counters = sluiceModel.counters.filter(({ label }) => label);
