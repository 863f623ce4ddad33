import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Summary } from "./state";

const MOST_LEVELS_SHOWN = 8;

export const counted = (rows: number): string => rows.toLocaleString("en");

interface BoxProps {
  label: string;
  value: string;
  placeholder?: string;
  list?: string;
  onCommit: (text: string) => void;
  /** Changing this restores `value`, also where `value` itself has stayed the same. */
  version?: unknown;
}

/** A text box that reports when it is left. What is being typed survives the kernel's answer to an earlier edit. */
export function Box({ label, value, placeholder, list, onCommit, version }: BoxProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = value;
  }, [value, version]);
  return (
    <input
      ref={input}
      type="text"
      aria-label={label}
      placeholder={placeholder}
      list={list}
      spellcheck={false}
      onChange={(event) => onCommit(event.currentTarget.value.trim())}
    />
  );
}

interface MenuProps {
  label: string;
  value: string;
  choices: [value: string, label: string][];
  onChoose: (value: string) => void;
}

export function Menu({ label, value, choices, onChoose }: MenuProps): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
      {choices.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Distribution({ summary }: { summary: Summary }): JSX.Element {
  const { bars, levels, text } = summary;
  const tallest = Math.max(...bars, 1);
  const others = levels.length - MOST_LEVELS_SHOWN;
  return (
    <div class="xt-distribution">
      {bars.length > 0 && (
        <svg viewBox={`0 0 ${bars.length} 1`} preserveAspectRatio="none" role="img" aria-label="Histogram">
          {bars.map((rows, place) => {
            const height = rows && Math.max(rows / tallest, 0.06);
            return <rect key={place} x={place} y={1 - height} width={0.85} height={height} />;
          })}
        </svg>
      )}
      {levels.slice(0, MOST_LEVELS_SHOWN).map(([name, rows]) => (
        <span key={name} class="xt-level">
          {name} {rows >= 0 && <small>({counted(rows)})</small>}
        </span>
      ))}
      {others > 0 && <small>and {counted(others)} more</small>}
      {text && <small>{text}</small>}
    </div>
  );
}
