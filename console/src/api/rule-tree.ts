// Which rules bind a channel, a branch or a prefix. It follows rule_at in src/model/channel_tree.h.

import type { Attributes, Rule, Selector } from "./types";

const branchLevelsMax = 3;

export const nameOf = (selector: Selector) => selector.channel ?? selector.prefix ?? "";
export const isPaused = (rule: Rule | undefined) => rule?.attributes.Paused === "true";

export interface Standing {
  own?: Rule;
  inherited?: Rule; // The rule that binds it while it has none of its own.
  pausedBranch?: string; // One above it, which its own rule cannot lift.
}

// The branches whose names begin this text, from the top.
function branchesOf(text: string, separator: string | undefined): string[] {
  const names = separator ? text.split(separator).slice(0, -1).slice(0, branchLevelsMax) : [];
  return names.map((_, depth) => names.slice(0, depth + 1).join(separator) + separator);
}

function ownAndInherited(rules: Rule[], selector: Selector, separator: string | undefined) {
  const text = selector.channel ?? selector.prefix?.slice(0, -1) ?? "";
  const above = branchesOf(text, separator);
  const isBranch = !selector.prefix && above.at(-1) === text;
  if (isBranch) above.pop();
  const [stem, parent] = [isBranch ? text.slice(0, -1) : text, above.at(-1) ?? ""];
  const own = rules.find(({ channel, prefix }) => channel === selector.channel && prefix === selector.prefix);
  const [inherited] = rules
    .filter((rule) => rule !== own && rule.prefix?.startsWith(parent) && rule.prefix.length > parent.length)
    .filter((rule) => stem.startsWith(nameOf(rule).slice(0, -1)))
    .sort((one, other) => nameOf(other).length - nameOf(one).length);
  return { own, inherited, above };
}

export function standingOf(rules: Rule[], selector: Selector, separator: string | undefined): Standing {
  const { own, inherited, above } = ownAndInherited(rules, selector, separator);
  const pausedBranch = above.find((channel) => {
    const branch = ownAndInherited(rules, { channel }, separator);
    return isPaused(branch.own ?? branch.inherited);
  });
  return { own, inherited, pausedBranch };
}

// What to send for the user's changes. A rule replaces the inherited one whole, so a new one starts as a copy of that.
export function patchFor({ own, inherited }: Standing, changed: Attributes, shownAsNew: boolean): Attributes {
  const copied = Object.entries((shownAsNew || !own ? inherited?.attributes : undefined) ?? {});
  const patch = { ...Object.fromEntries(copied.filter(([name]) => !own?.attributes[name])), ...changed };
  const result = { ...own?.attributes, ...patch };

  // A rule with nothing set is no rule, and the inherited one would bind again.
  const needsMark = isPaused(inherited) || (!!inherited && !own && !Object.values(result).some(Boolean));
  return needsMark && !result.Paused ? { ...patch, Paused: "false" } : patch;
}
