import { Fragment, useEffect, useState } from "react";
import { useOpenDialogs } from "./dialogs";
import { createLazyComponent } from "./lazyComponent";
import { useToasts } from "./toasts";

const ToastList = createLazyComponent<object>(async () => (await import("./overlays")).ToastList);
const INPUT_EVENTS = ["pointermove", "pointerdown", "keydown"];

/**
 * Renders the open dialogs and the toasts. Their code loads at the first input event, so that it is
 * there before it is needed, and also if the server then stops.
 */
export function OverlayHost() {
  const dialogs = useOpenDialogs();
  const hasToasts = useToasts((toasts) => toasts.length > 0);
  const [isNeeded, setIsNeeded] = useState(false);
  if (!isNeeded && (hasToasts || dialogs.length > 0)) setIsNeeded(true);
  useEffect(() => {
    for (const type of INPUT_EVENTS)
      addEventListener(type, () => setIsNeeded(true), { capture: true, once: true });
  }, []);
  return (
    <>
      {isNeeded && <ToastList />}
      {dialogs.map(({ id, node }) => (
        <Fragment key={id}>{node}</Fragment>
      ))}
    </>
  );
}
