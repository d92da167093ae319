import type { Feature } from "./feature";

export const FEATURES = Object.values(
  import.meta.glob<Feature>("../features/*/feature.{ts,tsx}", { eager: true, import: "default" }),
);
export const TABS = FEATURES.flatMap(({ tab }) => tab ?? []).sort((a, b) => a.order - b.order);
export const PANE = FEATURES.find(({ pane }) => pane)?.pane;
export const openSettings = FEATURES.find((feature) => feature.openSettings)?.openSettings;
