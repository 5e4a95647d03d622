// A picture of a vhost's bindings. The broker itself says which queues a key would reach.

import { useState } from "preact/hooks";
import { path } from "../api";
import { count, plural, text } from "../format";
import { useRead, useSettled, useVhosts } from "../hooks";
import type { Binding, Exchange, Paged } from "../types";
import { parseFields } from "../ui/dialog";
import { Card, Empty, Loaded, Page, QueueLink, Select, exchangePath, exchangeTitle } from "../ui/parts";
import { NODE_HEIGHT, NODE_WIDTH, layOut, reachableFrom, type Edge, type Node } from "./routing-layout";

const MOST = 500;
const PAGE = `page=1&page_size=${MOST}`;

export function Routing({ firstVhost, firstExchange }: { firstVhost?: string; firstExchange?: string }) {
  const vhosts = useVhosts();
  const [picked, setPicked] = useState(firstVhost);
  const vhost = picked ?? vhosts[0];
  const options = vhosts.map((own): [string, string] => [own, own]);
  return (
    <Page title="Routing" about="Type a key to see which queues a message would reach. Nothing is sent."
      actions={vhosts.length > 1 && <Select label="Vhost" options={options} value={vhost ?? ""} onChange={setPicked} />}>
      {vhost !== undefined && <Picture key={vhost} vhost={vhost} first={vhost === firstVhost ? firstExchange : undefined} />}
    </Page>
  );
}

function Picture({ vhost, first }: { vhost: string; first: string | undefined }) {
  const exchanges = useRead<Paged<Exchange>>(path`exchanges/${vhost}?` + `${PAGE}&sort=bindings&sort_reverse=true`, 10).value?.items ?? [];
  const [picked, setPicked] = useState(first);
  const [key, setKey] = useState<string>();
  const [headers, setHeaders] = useState("");
  const source = picked ?? exchanges[0]?.name;
  const whole = useRead<Paged<Binding>>(path`bindings/${vhost}?` + `${PAGE}&declared=true`, 10);
  const isPartial = source === "" || (whole.value?.total_count ?? 0) > MOST;
  const part = useRead<Paged<Binding>>(isPartial && source !== undefined ? `${exchangePath(vhost, source)}/bindings/source?${PAGE}` : null, 10);
  const { reached, problem } = usePreview(vhost, source, useSettled(key), useSettled(headers));
  const options = exchanges.map((own): [string, string] => [own.name, exchangeTitle(own.name)]).sort();

  return (
    <Card>
      <div class="toolbar">
        <Select label="Exchange" options={options} value={source ?? ""} onChange={setPicked} />
        <input type="search" class="grow" aria-label="Routing key" placeholder="Routing key, such as orders.eu.created" spellcheck={false}
          autocapitalize="off" value={key ?? ""} onInput={(event) => setKey(event.currentTarget.value)} />
        <input type="text" class="grow" aria-label="Headers" placeholder={'Headers, such as {"region": "eu"}'} spellcheck={false} value={headers}
          onInput={(event) => setHeaders(event.currentTarget.value)} />
      </div>
      <p class="verdict" aria-live="polite">
        {problem ?? (!reached ? "Choose an exchange, and type a key." : reached.length ? `Reaches ${plural(reached.length, "queue")}:` : "Reaches no queue.")}
        {reached?.slice(0, 30).map((name) => <> <QueueLink vhost={vhost} name={name} /></>)}
      </p>
      <Loaded from={isPartial ? part : whole}>
        {({ items, total_count }) => items.length === 0 ? (
          <Empty icon="routing" title="No bindings yet">Bind a queue to an exchange, and it shows here.</Empty>
        ) : (
          <>
            <Graph vhost={vhost} bindings={items} exchanges={exchanges} source={source} reached={reached} pick={setPicked} />
            {isPartial && <footer class="toolbar faint">This exchange alone: {count(items.length)} of its {plural(total_count, "binding")}.</footer>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function usePreview(vhost: string, exchange: string | undefined, key: string | undefined, headers: string) {
  let [fields, problem]: [object?, string?] = [];
  try {
    fields = parseFields(headers, "headers");
  } catch (error) {
    problem = (error as Error).message;
  }
  const isAsked = fields && exchange !== undefined && (key !== undefined || headers !== "");
  const address = isAsked ? path`pillarbox/route/${vhost}/${exchange || "amq.default"}` : null;
  const { value, error } = useRead<{ queues: string[] }>(address, 10, { routing_key: key ?? "", headers: fields });
  return { reached: value?.queues, problem: problem ?? error?.message };
}

interface GraphProps {
  vhost: string;
  bindings: Binding[];
  exchanges: Exchange[];
  source: string | undefined;
  reached: string[] | undefined;
  pick: (exchange: string) => void;
}

const cut = (name: string, most: number) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);

function Graph({ vhost, bindings, exchanges, source, reached, pick }: GraphProps) {
  const label = ({ routing_key, arguments: rest }: Binding) =>
    [routing_key, ...Object.entries(rest).map(([name, value]) => `${name}=${text(value)}`)].filter(Boolean).join(" ");
  const alternates = exchanges.filter((own) => typeof own.arguments["alternate-exchange"] === "string");
  const { nodes, edges, width, height } = layOut([
    ...bindings.map((own) => ({ from: own.source, to: own.destination, toQueue: own.destination_type === "queue", label: label(own) })),
    ...alternates.map((own) => ({ from: own.name, to: text(own.arguments["alternate-exchange"]), toQueue: false, label: "otherwise" })),
  ]);
  const ends = nodes.filter((node) => node.isQueue && reached?.includes(node.name));
  const downstream = reachableFrom(nodes.filter((node) => !node.isQueue && node.name === source), edges, "from", "to");
  const upstream = reachableFrom(ends, edges, "to", "from");
  const isLit = (node: Node) => ends.includes(node) || (downstream.has(node) && upstream.has(node));
  const look = (lit: boolean) => (lit ? "lit" : reached ? "dim" : "");

  const drawEdge = ({ from, to, labels }: Edge) => {
    const [x1, y1, x2, y2] = [from.x + NODE_WIDTH, from.y + NODE_HEIGHT / 2, to.x, to.y + NODE_HEIGHT / 2];
    const bend = x1 + 56;
    // Several edges into one node would write their labels over each other.
    const rank = edges.filter((other) => other.to === to && other.labels.length).findIndex((other) => other.from === from);
    return (
      <g class={`edge ${look(isLit(from) && isLit(to))}`}>
        <title>{labels.join("\n")}</title>
        <path d={`M${x1} ${y1}C${bend} ${y1} ${bend - 20} ${y2} ${bend + 36} ${y2}H${x2}m-6 -4l6 4-6 4`} />
        {rank < 2 && <text x={x2 - 14} y={y2 + (rank > 0 ? 16 : -7)} text-anchor="end">{cut(labels.join(", "), 20)}</text>}
      </g>
    );
  };
  const drawNode = (node: Node) => (
    <a class={`node ${look(isLit(node))} ${!node.isQueue && node.name === source ? "source" : ""}`}
      href={node.isQueue ? path`#/queues/${vhost}/${node.name}` : "#/routing"}
      onClick={(event) => node.isQueue || (event.preventDefault(), pick(node.name))}>
      <title>{exchangeTitle(node.name)}</title>
      <rect x={node.x} y={node.y} width={NODE_WIDTH} height={NODE_HEIGHT} rx={node.isQueue ? 6 : NODE_HEIGHT / 2} />
      <text x={node.x + 18} y={node.y + 19}>{cut(exchangeTitle(node.name), 20)}</text>
      <text x={node.x + 18} y={node.y + 34} class="kind">
        {node.isQueue ? "queue" : `${exchanges.find((own) => own.name === node.name)?.type ?? ""} exchange`}
      </text>
    </a>
  );
  return (
    <div class="scroll graph">
      <svg width={width} height={height} role="group" aria-label="Exchanges, bindings and queues">
        {edges.toSorted((a, b) => +isLit(a.to) - +isLit(b.to)).map(drawEdge)}
        {nodes.map(drawNode)}
      </svg>
    </div>
  );
}
