import type { JSX } from "preact";
import { Box, counted } from "./parts";
import { type Column, moved, type Send } from "./state";

interface Props {
  column: Column;
  /** The levels of the first table, which a second table's values should be given. */
  targets: string[];
  send: Send;
}

const listId = `xt-levels-${Math.random().toString(36).slice(2)}`;

function Values({ column, targets, send }: Props): JSX.Element {
  const { name } = column;
  const list = `${listId}-${encodeURIComponent(name)}`;
  return (
    <div>
      {column.values.length > 0 && (
        <table class="xt-values">
          <thead>
            <tr>
              <th>Value</th>
              <th class="xt-count">Rows</th>
              <th>Read as</th>
              <th>Missing</th>
            </tr>
          </thead>
          <tbody>
            {column.values.map(({ text, rows, reading, isMissing, isFixed }) => (
              <tr key={text}>
                <td>{text}</td>
                <td class="xt-count">{counted(rows)}</td>
                <td>
                  <Box
                    label={`Read ${text} in ${name} as`}
                    value={reading}
                    placeholder={isMissing ? "missing" : text}
                    list={list}
                    onCommit={(value) => send({ action: "recode", column: name, cell: text, value })}
                  />
                </td>
                <td>
                  <input
                    type="checkbox"
                    aria-label={`${text} in ${name} is missing`}
                    checked={isMissing}
                    disabled={isFixed}
                    onChange={(event) =>
                      send({ action: "mark", column: name, cell: text, value: event.currentTarget.checked })
                    }
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <datalist id={list}>
        {(targets.length > 0 ? targets : column.order).map((level) => (
          <option key={level} value={level} />
        ))}
      </datalist>
      {column.values.length > 0 && (
        <p class="xt-note">Type a number for a word, or the same name for levels that are to be merged.</p>
      )}
      <p class="xt-line">
        Treat as missing
        <Box
          label={`Treat as missing in ${name}`}
          value={column.alsoMissing}
          placeholder="such as 999; >=991"
          onCommit={(value) => send({ action: "missing", column: name, value })}
        />
      </p>
    </div>
  );
}

function Order({ column, send }: Omit<Props, "targets">): JSX.Element {
  const { name, order, isOrdered } = column;
  const state = (value: string[]) => send({ action: "levels", column: name, value });
  return (
    <div>
      <strong>Order of the levels</strong>
      <ol class="xt-order">
        {order.map((level, place) => (
          <li key={level}>
            <button
              type="button"
              aria-label={`Move ${level} up`}
              disabled={place === 0}
              onClick={() => state(moved(order, place, -1))}
            >
              ↑
            </button>
            <button
              type="button"
              aria-label={`Move ${level} down`}
              disabled={place === order.length - 1}
              onClick={() => state(moved(order, place, 1))}
            >
              ↓
            </button>
            {level} {place === 0 && isOrdered && <small>lowest, and the reference</small>}
          </li>
        ))}
      </ol>
      <button type="button" onClick={() => state(isOrdered ? [] : order)}>
        {isOrdered ? "Withdraw this order" : "Use this order"}
      </button>
    </div>
  );
}

/** The values of one column, with any question about them beside its answers. */
export function Editor({ column, targets, send, hasOrder }: Props & { hasOrder: boolean }): JSX.Element {
  return (
    <div class="xt-editor">
      {column.question && (
        <div class="xt-check">
          <p>{column.question}</p>
          {column.answers.map((label, value) => (
            <button key={label} type="button" onClick={() => send({ action: "answer", column: column.name, value })}>
              {label}
            </button>
          ))}
        </div>
      )}
      <Values column={column} targets={targets} send={send} />
      {hasOrder && column.order.length > 1 && <Order column={column} send={send} />}
    </div>
  );
}
