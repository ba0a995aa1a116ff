import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", "console/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
];
