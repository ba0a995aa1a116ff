// Finds the field that a refusal is about, and rewords the refusal with the form's labels.

import { ruleAttributes, settings } from "../api/model";

// Thrown by a form's action, to be shown beside the field of this name.
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Labelled {
  name: string;
  label: string;
  parameters?: string[]; // What the API calls it, if not by its name.
}

// Each gives the reason, and perhaps the parameter.
const shapes = [
  /^Invalid parameter: (?<parameter>\w+|Topic Name)(?::| Reason:) (?<reason>.*)$/s,
  /^Invalid value .*for the parameter (?<parameter>\w+): (?<reason>.*)$/s,
  /^Value .* for parameter (?<parameter>\w+) is invalid\. Reason: (?<reason>.*)$/s,
  /^grants: (?<parameter>\w+) (?<value>.*?): (?<reason>.*)$/s,
  /^(?<parameter>\w+): (?<reason>.*)$/s,
  /^(?:The queue's attributes would conflict|One or more parameters are invalid\. Reason): (?<reason>.*)$/s,
];

// Refusals that name no parameter.
const phrases: [string, string][] = [
  ["exceed the retention period", "MessageRetentionPeriod"],
  ["the queue needs a limit too", "MaxQueueBytes"],
  ["has one partition", "Partitions"],
  ["Message must be shorter", "MessageBody"],
  ["after deleting a queue", "QueueName"],
  ["There is already a key", "id"],
];

const apiNames = /\b[A-Za-z][a-z]+(?:[A-Z][a-z]+)+\b/g;

// "Delay, in seconds" is about the delay.
export const subjectOf = ({ label }: Labelled) => label.replace(/,.*/, "");

export function explain(error: Error, fields: Labelled[]): Error {
  if (error instanceof FieldError) return error;
  const find = (term = "", among = fields) => among.find(({ name, parameters = [name] }) => parameters.includes(term));
  const { message } = error;
  const { parameter, value, reason = message } = shapes.map((shape) => shape.exec(message)).find(Boolean)?.groups ?? {};
  const phrased = phrases.find(([phrase]) => reason.includes(phrase))?.[1];
  const field = find(/^(?:The )?([A-Za-z]+[A-Z]\w+)/.exec(reason)?.[1]) ?? find(parameter ?? phrased);

  const reworded = (field || !parameter ? reason : message)
    .replace(apiNames, (term) => {
      const known = find(term, [...fields, ...settings, ...ruleAttributes]);
      return known ? `“${subjectOf(known)}”` : term;
    })
    .replace(/^it\b/i, (it) => (field ? `“${subjectOf(field)}”` : it))
    .replace(/^[a-z]+ /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
  return field ? new FieldError(field.name, value ? `${value}: ${reworded}` : reworded) : new Error(reworded);
}
