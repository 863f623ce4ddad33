import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Editor } from "./editor";
import { Box, counted, Distribution, Menu } from "./parts";
import type { Column, Match, Send, Sheet } from "./state";

const FORMULA_HELP =
  "Use + - * / ^, brackets, log10, ln, sqrt, min, max, comparisons, and, or, if(test, a, b), " +
  'cut(size, 20, 50) and year(date). Two dates are subtracted in days. Quote a word: stage = "IV".';

interface RowProps {
  sheet: Sheet;
  column: Column | null;
  /** The cells that precede the column's type. */
  children: JSX.Element | JSX.Element[];
  targets?: string[];
  send: Send;
}

function Row({ sheet, column, children, targets, send }: RowProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  if (!column) {
    return (
      <tr>
        {children}
        <td colSpan={4} />
      </tr>
    );
  }
  const { name } = column;
  const unstated: [string, string] = ["", column.type ? "(as in the file)" : column.readAs];
  return (
    <>
      <tr class={isOpen ? "xt-opened" : ""}>
        {children}
        <td>
          {sheet.isEditable ? (
            <Menu
              label={`Type of ${name}`}
              value={column.type}
              choices={[unstated, ...sheet.types.filter(([, words]) => words !== unstated[1])]}
              onChoose={(value) => send({ action: "type", column: name, value })}
            />
          ) : (
            column.readAs
          )}
        </td>
        <td class="xt-count">{counted(column.missing)}</td>
        <td>
          <Distribution summary={column.summary} />
        </td>
        <td>
          {sheet.isEditable && (
            <button
              type="button"
              class={column.question ? "xt-asks" : ""}
              aria-label={`Values of ${name}`}
              aria-expanded={isOpen}
              onClick={() => setOpen(!isOpen)}
            >
              {column.question ? "Check" : "Values"}
            </button>
          )}
        </td>
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={7}>
            <Editor column={column} targets={targets ?? []} hasOrder={!targets} send={send} />
          </td>
        </tr>
      )}
    </>
  );
}

function Headings({ first }: { first: string[] }): JSX.Element {
  return (
    <thead>
      <tr>
        {[...first, "Type", "Missing", "Distribution", ""].map((title) => (
          <th key={title} scope="col" class={title === "Missing" ? "xt-count" : ""}>
            {title}
          </th>
        ))}
      </tr>
    </thead>
  );
}

function MatchRow({ sheet, match, send }: { sheet: Sheet; match: Match; send: Send }): JSX.Element {
  const choices = sheet.names.map((name): [string, string] => [`=${name}`, name]);
  return (
    <Row sheet={sheet} column={match.column} targets={match.summary.levels.map(([level]) => level)} send={send}>
      <th scope="row">{match.name}</th>
      <td>
        <Distribution summary={match.summary} />
      </td>
      <td class={match.chosen === "" ? "xt-lacking" : ""}>
        <Menu
          label={`Column for ${match.name}`}
          value={match.chosen}
          choices={[...match.extras, ...choices]}
          onChoose={(value) => send({ action: "match", column: match.name, value })}
        />
        {match.isSuggested && <p class="xt-check">Suggested: please check.</p>}
      </td>
    </Row>
  );
}

function Formulas({ sheet, send }: { sheet: Sheet; send: Send }): JSX.Element {
  const derived = sheet.columns.filter((column) => column.formula);
  return (
    <div class="xt-formulas">
      {derived.map(({ name, formula, question }) => (
        <div key={name}>
          <p class="xt-line">
            <Box
              label={`Formula of ${name}`}
              value={formula}
              onCommit={(value) => send({ action: "formula", column: name, value })}
            />
            <button
              type="button"
              aria-label={`Remove ${name}`}
              onClick={() => send({ action: "formula", column: name, value: "" })}
            >
              Remove
            </button>
          </p>
          {question && <p class="xt-check">{question}</p>}
        </div>
      ))}
      <p class="xt-line">
        <Box
          label="New formula"
          value=""
          version={derived.length}
          placeholder="Derive a column, such as PNI = albumin + 5 * lymphocytes, and press Enter"
          onCommit={(value) => send({ action: "formula", value })}
        />
      </p>
      <p class="xt-note">{FORMULA_HELP}</p>
    </div>
  );
}

function Columns({ sheet, send }: { sheet: Sheet; send: Send }): JSX.Element {
  return (
    <>
      {(sheet.hidden > 0 || sheet.search) && (
        <p class="xt-line">
          <Box
            label="Find a column"
            value={sheet.search}
            placeholder="Find a column"
            onCommit={(value) => send({ action: "search", value })}
          />
          <small>{counted(sheet.hidden)} more columns are not shown.</small>
        </p>
      )}
      <div class="xt-columns-list">
        <table>
          <Headings first={["Column", "Label and unit"]} />
          <tbody>
            {sheet.columns.map((column) => (
              <Row key={column.name} sheet={sheet} column={column} send={send}>
                <th scope="row">{column.name}</th>
                <td>
                  <Box
                    label={`Label of ${column.name}`}
                    value={column.label}
                    placeholder={column.fileLabel}
                    onCommit={(value) => send({ action: "label", column: column.name, value })}
                  />
                </td>
              </Row>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

export function SheetView({ sheet, send }: { sheet: Sheet; send: Send }): JSX.Element {
  return (
    <>
      {sheet.matches.length > 0 && (
        <table>
          <Headings first={["Needed", "In the first table", "Column in this table"]} />
          <tbody>
            {sheet.matches.map((match) => (
              <MatchRow key={match.name} sheet={sheet} match={match} send={send} />
            ))}
          </tbody>
        </table>
      )}
      {sheet.hasLabels && <Columns sheet={sheet} send={send} />}
      {sheet.error && (
        <p class="xt-error" role="alert">
          {sheet.error}
        </p>
      )}
      {sheet.isEditable && <Formulas sheet={sheet} send={send} />}
      {sheet.isEditable && (
        <p class="xt-line">
          Missing in every column
          <Box
            label="Missing in every column"
            value={sheet.missing}
            placeholder="such as 999; not done"
            onCommit={(value) => send({ action: "missing", value })}
          />
        </p>
      )}
      {sheet.answers.map((answer, value) => (
        <p key={answer} class="xt-line">
          {answer}
          <button type="button" aria-label={`Withdraw: ${answer}`} onClick={() => send({ action: "withdraw", value })}>
            Withdraw
          </button>
        </p>
      ))}
    </>
  );
}
