// Forms and confirmations, one at a time, and the short note that follows one.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { parseExactly } from "../format";
import { useEvent } from "../hooks";
import type { Fields } from "../types";
import { Button, Notice } from "./parts";

export interface Field {
  name: string;
  label: string;
  kind?: "password" | "number" | "checkbox" | "lines" | "file";
  options?: string[];
  value?: string | boolean;
  hint?: string;
  optional?: boolean;
}

export class Answers {
  constructor(private readonly form: FormData) {}

  text = (name: string) => String(this.form.get(name) ?? "");
  flag = (name: string) => this.form.has(name);
  file = (name: string) => this.form.get(name) as File;
  json = (name: string) => parseFields(this.text(name), name);
}

export function parseFields(source: string, what: string): Fields {
  try {
    const parsed = parseExactly(source.trim() || "{}");
    if (parsed instanceof Object && !Array.isArray(parsed)) return parsed as Fields;
  } catch {
    // The same advice serves for both.
  }
  throw new Error(`The ${what} must be a JSON object, such as {"name": "value"}`);
}

export interface Question {
  title: string;
  text?: string;
  items?: string[];
  fields?: Field[];
  action: string;
  destroys?: boolean;
  /** Returns the note to show. If it throws, the dialog stays open and says why. */
  submit: (answers: Answers) => Promise<string>;
}

/** Whoever hid a dialog may be looking elsewhere when its action fails. */
const FAILURE_MS = 60_000;

const changes = new EventTarget();
const shown: { question?: Question; note?: string; timer?: number } = {};

function show(next: typeof shown) {
  Object.assign(shown, next);
  changes.dispatchEvent(new Event("change"));
}

export const ask = (question: Question) => show({ question });

export function tell(note: string, milliseconds = 6000) {
  clearTimeout(shown.timer);
  show({ note, timer: setTimeout(() => show({ note: undefined }), milliseconds) });
}

export const vhostField = (vhosts: string[]): Field => ({ name: "vhost", label: "Vhost", options: vhosts });

export function jsonField(name: string, label: string, hint: string, value?: Fields): Field {
  return { name, label, kind: "lines", hint, optional: true, value: value && JSON.stringify(value, null, 2) };
}

export function Dialogs() {
  useEvent(changes, "change");
  useEffect(() => () => void (shown.question = shown.note = undefined), []);
  return (
    <>
      {shown.question && <Dialog key={shown.question} question={shown.question} />}
      <div role="status">{shown.note && <p class="toast">{shown.note}</p>}</div>
    </>
  );
}

function Dialog({ question }: { question: Question }) {
  const element = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  useLayoutEffect(() => element.current?.showModal(), []);
  const submit = async (form: HTMLFormElement) => {
    setState({ busy: true });
    try {
      tell(await question.submit(new Answers(new FormData(form))));
      element.current?.close();
    } catch (error) {
      const { message } = error as Error;
      if (element.current?.open) setState({ error: message });
      else tell(`${question.action} failed: ${message}`, FAILURE_MS);
    }
  };
  const closed = () => shown.question === question && show({ question: undefined });
  return (
    <dialog ref={element} aria-labelledby="question" onClose={closed}>
      <form onSubmit={(event) => (event.preventDefault(), state.busy || submit(event.currentTarget))}>
        <h2 id="question">{question.title}</h2>
        {question.text && <p>{question.text}</p>}
        {question.items && <ul class="items">{question.items.map((item) => <li>{item}</li>)}</ul>}
        {question.fields?.map((field) => <Input field={field} />)}
        {state.error && <Notice tone="bad" title={state.error} />}
        <footer class="actions">
          <Button onClick={() => element.current?.close()}>{state.busy ? "Hide" : "Cancel"}</Button>
          <button class={`button primary ${question.destroys ? "danger" : ""}`} aria-busy={state.busy}>
            {state.busy ? "Working…" : question.action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export function Input({ field: { name, label, kind, options, value, hint, optional } }: { field: Field }) {
  if (kind === "checkbox") {
    return <label class="check"><input type="checkbox" name={name} defaultChecked={value === true} /> {label}</label>;
  }
  const common = { name, id: `field-${name}`, required: !optional, "aria-describedby": hint && `hint-${name}` };
  const first = typeof value === "string" ? value : "";
  return (
    <div class="field">
      <label for={common.id}>{label}</label>
      {options ? (
        <select {...common}>{options.map((option) => <option value={option} {...{ defaultSelected: option === value }}>{option}</option>)}</select>
      ) : kind === "lines" ? (
        <textarea {...common} rows={Math.min(10, Math.max(3, first.split("\n").length))} spellcheck={false} defaultValue={first} />
      ) : kind === "file" ? (
        <input {...common} type="file" />
      ) : kind === "password" ? (
        <input {...common} type="password" autocomplete="new-password" />
      ) : (
        <input {...common} type="text" inputMode={kind && "numeric"} autocomplete="off" autocapitalize="off" spellcheck={false} defaultValue={first} />
      )}
      {hint && <small id={`hint-${name}`}>{hint}</small>}
    </div>
  );
}
