// The message browser. Reading consumes nothing, and leaves the order as it is.

import { useEffect, useRef, useState } from "preact/hooks";
import { change, download, noteChange, path, read } from "../api";
import { bytes, count, duration, hexDump, indentJson, plural, text } from "../format";
import { useRead } from "../hooks";
import type { Message, Queue } from "../types";
import { ask, tell } from "../ui/dialog";
import { Badge, Button, Card, Choice, Empty, Facts, Loaded, exchangeTitle } from "../ui/parts";

const PAGE_SIZE = 25;

/** The last message of an earlier page. A page of large messages is shorter than the others. */
interface PageEnd {
  id: string;
  number: number;
}

interface Taken {
  done: number;
  gone: number;
  problems: string[];
  /** The ids of persistent messages that stayed, as the other queue is not durable. */
  need_consent?: string[];
}

interface Death {
  queue?: unknown;
  reason?: unknown;
  count?: unknown;
}

function lastDeath(message: Message): Death | undefined {
  const history = message.properties.headers?.["x-death"];
  return Array.isArray(history) && history[0] instanceof Object ? history[0] : undefined;
}

export function Messages({ queue }: { queue: Queue }) {
  const address = path`pillarbox/queues/${queue.vhost}/${queue.name}`;
  const [wantedTrail, setTrail] = useState<PageEnd[]>([]);
  const [round, setRound] = useState(0);
  const [ticked, setTicked] = useState<string[]>([]);
  const [openId, setOpenId] = useState<string>();
  const wanted = `${address}/messages?count=${PAGE_SIZE}&after=${wantedTrail.at(-1)?.id ?? ""}&round=${round}`;
  const reading = useRead<Message[]>(wanted, 0);
  // Until the wanted page has come, the rows keep their numbers, and the buttons count from them.
  const shownTrail = useRef(wantedTrail);
  const trail = reading.value && reading.address !== wanted ? shownTrail.current : (shownTrail.current = wantedTrail);
  const messages = reading.value ?? [];
  const before = trail.at(-1)?.number ?? 0;
  const open = messages.find((message) => message.id === openId) ?? messages[0];
  const chosen = messages.filter((message) => ticked.includes(message.id));
  const ids = chosen.map((message) => message.id);
  useEffect(() => setTicked([]), [wantedTrail]);

  const take = (action: string, done: string, to?: string) => takeAsking(done, (allow_transient) =>
    change<Taken>("POST", `${address}/${action}`, { ids, to, allow_transient }));
  const what = plural(ids.length, "message");
  const replayText = "Each goes to the back of the queue in which it last died.";
  const actions = (
    <>
      <Button disabled={!chosen.length || !chosen.every(lastDeath)}
        onClick={() => ask({ title: `Replay ${what}?`, text: replayText, action: "Replay", submit: () => take("replay", "Replayed") })}>
        Replay
      </Button>
      <Button disabled={!chosen.length}
        onClick={() => ask({ title: `Move ${what}`, fields: [{ name: "to", label: "To queue" }], action: "Move", submit: ({ text }) => take("move", "Moved", text("to")) })}>
        Move
      </Button>
      <Button kind="danger" disabled={!chosen.length}
        onClick={() => ask({ title: `Delete ${what}?`, text: "This cannot be undone.", action: "Delete", destroys: true, submit: () => take("delete", "Deleted") })}>
        Delete
      </Button>
      {messages.some(lastDeath) && (
        <Button kind="primary"
          onClick={() => ask({ title: "Replay all dead letters?", text: `${queue.name} holds ${plural(queue.messages_ready, "message")}. ${replayText}`, action: "Replay", submit: () => takeAsking("Replayed", (allow) => replayAll(address, queue.messages_ready, allow)) })}>
          Replay all
        </Button>
      )}
    </>
  );
  return (
    <Card>
      <div class="toolbar">
        <label class="check">
          <input type="checkbox" aria-label="Choose all on this page" checked={chosen.length > 0 && chosen.length === messages.length}
            onChange={(event) => setTicked(event.currentTarget.checked ? messages.map((message) => message.id) : [])} />
          {chosen.length ? `${chosen.length} chosen` : `${count(queue.messages_ready)} ready`}
        </label>
        <Button kind="quiet" onClick={() => setRound(round + 1)}>Refresh</Button>
        <div class="actions">{actions}</div>
      </div>
      <Loaded from={reading}>
        {() => !open ? (
          <Empty title={trail.length ? "No more messages" : "No message is waiting"}>Those that a consumer holds show here once it returns them.</Empty>
        ) : (
          <div class="browser">
            <ol aria-label="Messages">
              {messages.map((message, index) => {
                const number = before + index + 1;
                const tick = (on: boolean) => setTicked(on ? [...ids, message.id] : ids.filter((id) => id !== message.id));
                return (
                  <li key={message.id} class={message === open ? "open" : ""}>
                    <input type="checkbox" aria-label={`Choose message ${number}`} checked={ids.includes(message.id)}
                      onChange={(event) => tick(event.currentTarget.checked)} />
                    <button type="button" aria-pressed={message === open} onClick={() => setOpenId(message.id)}>
                      <span>
                        <span class="faint">{number}</span> <b>{message.routing_key || "(no key)"}</b>
                        {message.redelivered && <Badge tone="warn">Redelivered</Badge>}
                        {lastDeath(message) && <Badge tone="bad">{text(lastDeath(message)?.reason)}</Badge>}
                        <small>{duration(message.age_ms / 1000)}</small>
                      </span>
                      <samp>{message.payload_encoding === "string" ? message.payload.slice(0, 120) || "(empty)" : `${bytes(message.payload_bytes)} of binary`}</samp>
                    </button>
                  </li>
                );
              })}
            </ol>
            <Detail key={open.id} message={open} save={() => save(address, open, messages[messages.indexOf(open) - 1]?.id ?? trail.at(-1)?.id)} />
          </div>
        )}
      </Loaded>
      <footer class="toolbar">
        <span class="faint">Browsing consumes nothing, and keeps the order.</span>
        <Button disabled={!trail.length} onClick={() => setTrail(trail.slice(0, -1))}>Previous</Button>
        <Button disabled={!open || before + messages.length >= queue.messages_ready}
          onClick={() => setTrail([...trail, { id: messages.at(-1)!.id, number: before + messages.length }])}>
          Next
        </Button>
      </footer>
    </Card>
  );
}

function bodyOf({ payload, payload_encoding }: Message): Uint8Array<ArrayBuffer> {
  if (payload_encoding === "string") return new TextEncoder().encode(payload);
  return Uint8Array.from(atob(payload), (letter) => letter.charCodeAt(0));
}

function Detail({ message, save }: { message: Message; save: () => void }) {
  const body = bodyOf(message);
  const json = message.payload_encoding === "string" ? indentJson(message.payload) : null;
  const [view, setView] = useState(json ? "json" : message.payload_encoding === "string" ? "text" : "hex");
  const { headers = {}, ...properties } = message.properties;
  const listed = (fields: object) => Object.entries(fields).map(([name, value]): [string, string] => [name, text(value)]);
  const death = lastDeath(message);
  return (
    <article aria-label="Message">
      <div class="actions">
        <Choice label="Show the body as" options={[["text", "Text"], ["json", "JSON"], ["hex", "Hex"]]} value={view} onChange={setView} />
        <span class="faint">{body.length < message.payload_bytes && `first ${bytes(body.length)} of `}{bytes(message.payload_bytes)}</span>
        <Button kind="quiet" onClick={save}>Download</Button>
      </div>
      <pre class={view} tabIndex={0} aria-label="Body">
        {view === "hex" ? hexDump(body) : view === "text" ? new TextDecoder().decode(body) : (json ?? <span class="faint">This is not valid JSON.</span>)}
      </pre>
      <h3>Delivery</h3>
      <Facts of={[
        ["exchange", exchangeTitle(message.exchange)],
        ["routing key", message.routing_key],
        ...(death ? listed({ "died in": `${text(death.queue)} (${text(death.reason)}, ${text(death.count)}×)` }) : []),
        ...listed(properties),
      ]} />
      {Object.keys(headers).length > 0 && <><h3>Headers</h3><Facts of={listed(headers)} /></>}
    </article>
  );
}

async function save(address: string, message: Message, after = "") {
  const found = await read<Message[]>(`${address}/messages?count=1&after=${after}&truncate=${message.payload_bytes}`).catch(() => []);
  if (found[0]?.id === message.id) download("message.bin", bodyOf(found[0]));
  else tell("The queue has changed: refresh, and try again");
}

/** Runs `take`, and again with consent if that would make persistent messages transient and the user agrees. */
async function takeAsking(done: string, take: (allowTransient: boolean) => Promise<Taken>): Promise<string> {
  const taken = await take(false);
  if (!taken.need_consent?.length) return report(done, taken);
  ask({
    title: `Put ${plural(taken.need_consent.length, "persistent message")} in a queue that is not durable?`,
    text: "They would be lost when the broker restarts or fails over.",
    action: "Go ahead",
    destroys: true,
    submit: async () => {
      const again = await take(true);
      return report(done, { ...again, done: taken.done + again.done, gone: Math.max(0, again.gone - taken.done) });
    },
  });
  return `${done} ${plural(taken.done, "message")}; ${count(taken.problems.length)} stayed`;
}

function report(done: string, taken: Taken): string {
  const note = `${done} ${plural(taken.done, "message")}${taken.gone ? `; ${count(taken.gone)} had already left the queue` : ""}`;
  if (taken.problems.length) throw new Error(`${note}. ${count(taken.problems.length)} stayed: ${taken.problems[0]}`);
  return note;
}

/** Looks at no more than the queue held at the start, since replayed messages may die again and come back. */
async function replayAll(address: string, most: number, allow_transient: boolean): Promise<Taken> {
  const total: Taken = { done: 0, gone: 0, problems: [] };
  for (let [seen, after] = [0, ""]; seen < most; ) {
    const batch = await read<Message[]>(`${address}/messages?count=${Math.min(100, most - seen)}&truncate=0&after=${after}`);
    if (batch.length === 0) break;
    const taken = await read<Taken>(`${address}/replay`, { ids: batch.filter(lastDeath).map((message) => message.id), allow_transient });
    [total.done, total.gone, seen, after] = [total.done + taken.done, total.gone + taken.gone, seen + batch.length, batch.at(-1)!.id];
    total.problems.push(...taken.problems);
    total.need_consent = [...(total.need_consent ?? []), ...(taken.need_consent ?? [])];
  }
  noteChange();
  return total;
}
