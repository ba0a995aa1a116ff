// Users' text, shown so that it cannot pass for other text.

// Characters that have no shape, or that reorder their neighbours. Tabs, line ends and the joiner in an emoji are spared.
const unseen = /((?![\t\n]|\r\n|\u200d\p{Extended_Pictographic})[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/gu;

const codeOf = (character: string) => `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;

// For a sentence or a title.
export const revealed = (text: string) => text.replace(unseen, (character) => `⟨${codeOf(character)}⟩`);

export function Exact({ text }: { text: string }) {
  return text.split(unseen).map((piece, at) => (at % 2 ? <mark key={at}>{codeOf(piece)}</mark> : piece));
}
