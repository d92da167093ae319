/** The semantic colour of a badge, notice or toast. */
export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";
