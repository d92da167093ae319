const MAX_VISIBLE_NAMES = 200;

interface NameListProps {
  heading: string;
  names: readonly string[];
  /** The total, if the server truncated `names`. */
  count?: number;
  limit?: number;
}

/** Lists the paths or commits that a confirmation applies to. */
export function NameList({ heading, names, count = names.length, limit = MAX_VISIBLE_NAMES }: NameListProps) {
  const visibleNames = names.slice(0, limit);
  return (
    <div className="field">
      {heading}
      {names.length > 0 && (
        <ul className="output name-list mono" aria-label={heading} tabIndex={0}>
          {visibleNames.map((name, index) => (
            <li key={index}>{name}</li>
          ))}
          {count > visibleNames.length && <li>and {count - visibleNames.length} more</li>}
        </ul>
      )}
    </div>
  );
}
