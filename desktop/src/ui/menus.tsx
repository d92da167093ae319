import { Slot } from "radix-ui";
import { type ReactElement, useState } from "react";
import type { MenuItem } from "./menuItem";
import type { Anchor } from "./MenuPopup";
import { createLazyComponent } from "./lazyComponent";

interface MenuProps {
  items: MenuItem[];
  /** The element that opens the menu. */
  children: ReactElement;
}

// Long lists have a menu on every row, so a closed menu renders only its trigger.
const Popup = createLazyComponent(async () => (await import("./MenuPopup")).MenuPopup);

export function Menu({ items, children, align = "end" }: MenuProps & { align?: "start" | "end" }) {
  const [anchor, setAnchor] = useState<Anchor>();
  const toggleMenu = (button: HTMLElement) =>
    setAnchor(anchor ? undefined : { rect: button.getBoundingClientRect(), opener: button, toggles: true });
  return (
    <>
      <Slot.Root
        aria-haspopup="menu"
        aria-expanded={!!anchor}
        onClick={(event) => toggleMenu(event.currentTarget)}
        onKeyDown={(event) => {
          if (event.key !== "ArrowDown") return;
          event.preventDefault();
          toggleMenu(event.currentTarget);
        }}
      >
        {children}
      </Slot.Root>
      {anchor && <Popup items={items} anchor={anchor} align={align} close={() => setAnchor(undefined)} />}
    </>
  );
}

export function ContextMenu({ items, children }: MenuProps) {
  const [anchor, setAnchor] = useState<Anchor>();
  return (
    <>
      <Slot.Root
        onContextMenu={(event) => {
          if (event.defaultPrevented) return;
          event.preventDefault();
          setAnchor({
            rect: new DOMRect(event.clientX, event.clientY),
            opener: document.activeElement as HTMLElement | null,
          });
        }}
      >
        {children}
      </Slot.Root>
      {anchor && <Popup items={items} anchor={anchor} align="start" close={() => setAnchor(undefined)} />}
    </>
  );
}
