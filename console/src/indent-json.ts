// Indents JSON by changing only the space between its tokens. Parsing it and writing it out would round large numbers,
// rewrite escapes and drop repeated names.

const indentedLevelsMax = 20; // Or deep nesting would grow with its square.

function isJsonStructure(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null;
  } catch {
    return false;
  }
}

// Gives nothing unless the text is a JSON object or array.
export function indentJson(text: string): string | undefined {
  if (!isJsonStructure(text)) return undefined;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, indentedLevelsMax))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    if (token === ",") return token + newLine();
    if (token === ":") return ": ";
    return token.startsWith('"') ? token : token.replace(/\s/g, "");
  });
}
