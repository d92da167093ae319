import { Check } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import { createPortal } from "react-dom";
import { Kbd } from "./controls";
import type { MenuItem } from "./menuItem";
import { runAction } from "./toasts";

export interface Anchor {
  rect: DOMRect;
  /** The element that regains focus when the menu closes. */
  opener: HTMLElement | null;
  /** True if the opener's own click handler closes the menu. */
  toggles?: boolean;
}

interface MenuPopupProps {
  items: MenuItem[];
  anchor: Anchor;
  align: "start" | "end";
  close(): void;
}

export function MenuPopup({ items, anchor: { rect, opener, toggles }, align, close }: MenuPopupProps) {
  const anchorStyle = {
    position: "fixed",
    left: rect.x,
    top: rect.y,
    width: rect.width,
    height: rect.height,
    visibility: "hidden",
  } as const;
  return createPortal(
    <Radix.Root open modal={false} onOpenChange={close}>
      <Radix.Trigger asChild aria-label="Menu">
        <span style={anchorStyle} />
      </Radix.Trigger>
      <Radix.Content
        className="menu"
        align={align}
        sideOffset={4}
        collisionPadding={8}
        onInteractOutside={(event) =>
          toggles && opener?.contains(event.target as Node) && event.preventDefault()
        }
        onCloseAutoFocus={(event) => {
          event.preventDefault();
          if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
        }}
      >
        <MenuItems items={items} />
      </Radix.Content>
    </Radix.Root>,
    document.body,
  );
}

function MenuItems({ items }: { items: MenuItem[] }) {
  return items.map((item, index) => {
    if (!item) return null;
    if (item === "separator") return <Radix.Separator key={index} className="menu-separator" />;
    const Item = item.checked === undefined ? Radix.Item : Radix.CheckboxItem;
    const Icon = item.checked ? Check : item.icon;
    return (
      <Item
        key={index}
        className="menu-item"
        data-danger={item.danger || undefined}
        disabled={item.disabled}
        checked={item.checked}
        // Deferred until the menu has restored focus, so that a dialog records the right opener.
        onSelect={() => setTimeout(() => runAction(item.run), 10)}
      >
        {Icon ? <Icon aria-hidden /> : <span className="lucide" />}
        <span className="grow truncate">{item.label}</span>
        {item.hint && <span className="muted small">{item.hint}</span>}
        {item.keys && <Kbd keys={item.keys} />}
      </Item>
    );
  });
}
