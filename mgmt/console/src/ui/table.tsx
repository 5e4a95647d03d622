import type { ComponentChildren as Children } from "preact";
import { useEffect, useState } from "preact/hooks";
import { count } from "../format";
import { useRead, useSettled } from "../hooks";
import type { Paged } from "../types";
import { Icon } from "./icons";
import { Button, Empty, Loaded, Select } from "./parts";

const PAGE_SIZE = 50;

export interface Column<T> {
  title: string;
  cell: (row: T) => Children;
  /** The API's field to sort by. */
  sort?: string;
  /** A `number` is set to the right, and an `extra` is left out on a phone. */
  kind?: "number" | "extra" | "number extra" | "buttons";
}

interface Order {
  field: string;
  reverse: boolean;
}

interface TableProps<T> {
  columns: Column<T>[];
  rows: T[];
  empty: Children;
  order?: Order;
  onOrder?: (order: Order) => void;
}

export function Table<T>({ columns, rows, empty, order, onOrder }: TableProps<T>) {
  if (rows.length === 0) return <>{empty}</>;
  const heading = ({ title, sort, kind }: Column<T>) => {
    if (!sort || !onOrder) return <th class={kind}>{kind === "buttons" ? <span class="unseen">{title}</span> : title}</th>;
    const isOwn = order?.field === sort;
    const reverse = isOwn ? !order.reverse : (kind?.includes("number") ?? false);
    return (
      <th class={kind} aria-sort={isOwn ? (order.reverse ? "descending" : "ascending") : undefined}>
        <button type="button" onClick={() => onOrder({ field: sort, reverse })}>{title}</button>
      </th>
    );
  };
  return (
    <div class="scroll">
      <table>
        <thead><tr>{columns.map(heading)}</tr></thead>
        <tbody>{rows.map((row) => <tr>{columns.map(({ cell, kind }) => <td class={kind}>{cell(row)}</td>)}</tr>)}</tbody>
      </table>
    </div>
  );
}

interface ListingProps<T> {
  address: string;
  columns: Column<T>[];
  empty: Children;
  /** The plural that the search box names. Without it there is none. */
  search?: string;
  /** Offers to narrow the list to one of these, which is added to the address. */
  vhosts?: string[];
}

/** A list that the agent filters, sorts and cuts into pages. */
export function Listing<T>({ address, columns, empty, search, vhosts = [] }: ListingProps<T>) {
  const [typed, setTyped] = useState("");
  const [vhost, setVhost] = useState("");
  const [order, setOrder] = useState<Order>();
  const [page, setPage] = useState(1);
  const name = useSettled(typed);
  const [sort, sort_reverse] = [order?.field ?? "", `${order?.reverse ?? ""}`];
  const query = new URLSearchParams({ page: `${page}`, page_size: `${PAGE_SIZE}`, name, sort, sort_reverse });
  const reading = useRead<Paged<T>>(`${address}${vhost && `/${encodeURIComponent(vhost)}`}?${query}`);
  useEffect(() => setPage(1), [name, vhost, order, reading.error?.status === 400]);
  const nothing = name ? <Empty icon="search" title={`No ${search} match “${name}”`} /> : empty;
  return (
    <>
      {search && (
        <div class="toolbar">
          <label class="search">
            <Icon name="search" />
            <input type="search" aria-label={`Search ${search}`} placeholder={`Search ${search}`} value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)} />
            <kbd aria-hidden="true">/</kbd>
          </label>
          {vhosts.length > 1 && (
            <Select label="Vhost" value={vhost} onChange={setVhost}
              options={[["", "All vhosts"], ...vhosts.map((own): [string, string] => [own, own])]} />
          )}
          {reading.value && <span class="faint">{count(reading.value.filtered_count)} of {count(reading.value.total_count)}</span>}
        </div>
      )}
      <Loaded from={reading}>
        {({ items, page_count }) => (
          <>
            <Table columns={columns} rows={items} empty={nothing} order={order} onOrder={setOrder} />
            {page_count > 1 && (
              <footer class="toolbar">
                <span class="faint">Page {count(page)} of {count(page_count)}</span>
                <Button onlyReads disabled={page <= 1} onClick={() => setPage(page - 1)}>Previous</Button>
                <Button onlyReads disabled={page >= page_count} onClick={() => setPage(page + 1)}>Next</Button>
              </footer>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
