import { type KeyboardEvent, type PointerEvent, type ReactNode, useRef } from "react";
import { usePreference } from "./preferences";

interface SplitPaneProps {
  /**
   * The handle's accessible name. It is also part of the storage key of the size, so changing it resets the
   * size.
   */
  label: string;
  /** The fixed-size pane; `children` fill the remaining space. */
  pane: ReactNode;
  side?: "left" | "right" | "top" | "bottom";
  size: number;
  min?: number;
  max?: number;
  /** Hides the pane, and keeps its state. */
  collapsed?: boolean;
  children: ReactNode;
}

const PIXELS_BY_KEY: Record<string, number> = { ArrowLeft: -16, ArrowUp: -16, ArrowRight: 16, ArrowDown: 16 };

export function SplitPane({ label, pane, side = "left", min = 160, max = 900, ...props }: SplitPaneProps) {
  const [size, setSize] = usePreference(`size.${label}`, props.size);
  const paneRef = useRef<HTMLDivElement>(null);
  const isVertical = side === "top" || side === "bottom";
  const isPaneFirst = side === "left" || side === "top";
  const resizePane = (pixels: number) => setSize(Math.round(Math.min(max, Math.max(min, pixels))));

  function handleDrag(event: PointerEvent) {
    if (!paneRef.current || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    resizePane(
      (isPaneFirst ? 1 : -1) *
        ((isVertical ? event.clientY : event.clientX) - paneRef.current.getBoundingClientRect()[side]),
    );
  }

  function handleKeyDown(event: KeyboardEvent) {
    const pixels = PIXELS_BY_KEY[event.key];
    if (pixels) resizePane(size + (isPaneFirst ? pixels : -pixels));
  }

  const parts = [
    <div
      key="pane"
      ref={paneRef}
      className="split-pane column"
      style={{ flexBasis: size }}
      hidden={props.collapsed}
    >
      {pane}
    </div>,
    <div
      key="handle"
      className="split-handle"
      hidden={props.collapsed}
      role="separator"
      tabIndex={0}
      aria-label={`Resize ${label}`}
      aria-orientation={isVertical ? "horizontal" : "vertical"}
      aria-valuenow={size}
      aria-valuemin={min}
      aria-valuemax={max}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={handleDrag}
      onDoubleClick={() => setSize(props.size)}
      onKeyDown={handleKeyDown}
    />,
    <div key="rest" className="column grow">
      {props.children}
    </div>,
  ];
  return (
    <div className="split grow" data-vertical={isVertical || undefined}>
      {isPaneFirst ? parts : parts.reverse()}
    </div>
  );
}
