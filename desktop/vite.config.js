import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  worker: { format: "es" },
  build: {
    outDir: "../app_server/inspector",
    emptyOutDir: true,
    // Safari 16.4 is the WebKit of macOS 13.3, the `minimumSystemVersion` of the app.
    target: ["chrome111", "firefox128", "safari16.4"],
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      output: {
        // The two views that open first compress better with their dependencies than as twenty small chunks.
        codeSplitting: {
          groups: [
            { name: "frame", tags: ["$initial"], priority: 2 },
            { name: "review", test: /\/(ChangesTab|Conversation)\.tsx$/, priority: 1 },
            // What those two load right after their first render.
            {
              name: "details",
              test: /\/(TurnLog|TurnFindings|FindingCheck|FindingList|ChangeAnalysis|BranchMenu|SyncControls)\.tsx$/,
            },
          ],
        },
      },
    },
    // Monaco is one large chunk, loaded when the first file is opened.
    chunkSizeWarningLimit: 6000,
  },
  // A test that imports modules dynamically also pays for compiling them.
  test: { include: ["src/**/*.test.{ts,tsx}"], maxWorkers: 1, testTimeout: 60_000 },
});
