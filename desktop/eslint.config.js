import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const NEVER_HTML = "Content from a repository is never HTML: render it as text.";

export default defineConfig(
  { ignores: ["src/generated", "src-tauri"] },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [js.configs.recommended, ts.configs.recommended],
    plugins: { "react-hooks": hooks },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "no-alert": "error",
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: NEVER_HTML },
        { selector: "AssignmentExpression[left.property.name=/^(inner|outer)HTML$/]", message: NEVER_HTML },
        { selector: "CallExpression[callee.property.name='insertAdjacentHTML']", message: NEVER_HTML },
      ],
    },
  },
);
