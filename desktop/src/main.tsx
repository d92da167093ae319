import "./styles/tokens.css";
import "./styles/base.css";
import { createRoot } from "react-dom/client";
import { createTransport } from "./transport";
import { App } from "./frame/App";
import { rpc } from "./rpc";
import { trackTypingFocus } from "./ui/keyOwnership";
import { ignoreRepeatedClicks } from "./ui/repeatedClicks";

// Replaces the browser's message, which names the chunk but not the cause.
addEventListener("vite:preloadError", ({ payload }) => {
  payload.message = "This part of the page comes from the server, which has stopped or been updated.";
});

ignoreRepeatedClicks();
trackTypingFocus();
void createTransport().then((transport) => rpc.start(transport));
createRoot(document.getElementById("root")!).render(<App />);
