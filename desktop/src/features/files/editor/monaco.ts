// Imports only Monaco's core, its plain editing features, and grammars that load on first use.
import { editor, languages } from "monaco-editor/editor";
import EditorWorker from "monaco-editor/editor/editor.worker?worker";
import "monaco-editor/features/bracketMatching/register";
import "monaco-editor/features/clipboard/register";
import "monaco-editor/features/codeEditor/register";
import "monaco-editor/features/codicon/register";
import "monaco-editor/features/comment/register";
import "monaco-editor/features/contextmenu/register";
import "monaco-editor/features/cursorUndo/register";
import "monaco-editor/features/diffEditor/register";
import "monaco-editor/features/find/register";
import "monaco-editor/features/folding/register";
import "monaco-editor/features/lineSelection/register";
import "monaco-editor/features/linesOperations/register";
import "monaco-editor/features/longLinesHelper/register";
import "monaco-editor/features/multicursor/register";
import "monaco-editor/features/readOnlyMessage/register";
import "monaco-editor/features/toggleTabFocusMode/register";
import "monaco-editor/features/wordOperations/register";
import "monaco-editor/languages/definitions/register.all";
import { splitPath } from "@/ui";

export { editor };

globalThis.MonacoEnvironment = { getWorker: () => new EditorWorker() };

// These file types have no Monaco grammar, so they use a similar language's.
languages.register({ id: "javascript", extensions: [".json", ".jsonc", ".json5", ".jsonl"] });
languages.register({ id: "ini", extensions: [".toml", ".cfg", ".env", ".gitignore"] });
languages.register({ id: "shell", extensions: [".zsh", ".mk"], filenames: ["Makefile"] });
languages.register({ id: "html", extensions: [".vue", ".svelte"] });

export function detectLanguageId(path: string): string {
  const { name } = splitPath(path);
  const lowerCaseName = name.toLowerCase();
  const match = languages
    .getLanguages()
    .find(
      ({ filenames, extensions }) =>
        filenames?.includes(name) || extensions?.some((extension) => lowerCaseName.endsWith(extension)),
    );
  return match?.id ?? "plaintext";
}

const FONT_SIZE = 13;
const FONT = getComputedStyle(document.documentElement).getPropertyValue("--font-mono");
void document.fonts.load(`${FONT_SIZE}px ${FONT}`).then(editor.remeasureFonts);

export const OPTIONS = {
  automaticLayout: true,
  fontFamily: FONT,
  fontSize: FONT_SIZE,
  lineHeight: 20,
  minimap: { enabled: false },
  overviewRulerBorder: false,
  hideCursorInOverviewRuler: true,
  padding: { top: 8, bottom: 8 },
  scrollBeyondLastLine: false,
  scrollbar: { useShadows: false, verticalScrollbarSize: 10, horizontalScrollbarSize: 10 },
  renderLineHighlight: "all",
  // Otherwise Monaco offers to remove U+2028 in a native dialog.
  unusualLineTerminators: "off",
} satisfies editor.IStandaloneEditorConstructionOptions;
