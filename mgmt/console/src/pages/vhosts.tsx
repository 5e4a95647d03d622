import { change, create, path } from "../api";
import { count, plural } from "../format";
import type { Backlog, Traffic } from "../types";
import { ask } from "../ui/dialog";
import { Button, Card, Empty, None, Page } from "../ui/parts";
import { Listing, type Column } from "../ui/table";
import { rateCell } from "./queues";

interface Vhost extends Backlog {
  name: string;
  description: string;
  /** A standby has no figures. */
  message_stats?: Traffic;
}

const COLUMNS: Column<Vhost>[] = [
  { title: "Vhost", sort: "name", cell: (vhost) => <span class="name">{vhost.name}</span> },
  { title: "Description", kind: "extra", cell: (vhost) => vhost.description || <None /> },
  { title: "Messages", sort: "messages", kind: "number", cell: (vhost) => vhost.message_stats && count(vhost.messages) },
  { title: "In", kind: "number extra", cell: (vhost) => vhost.message_stats && rateCell(vhost.message_stats.publish_details) },
  { title: "Out", kind: "number extra", cell: (vhost) => vhost.message_stats && rateCell(vhost.message_stats.deliver_get_details) },
  { title: "Actions", kind: "buttons", cell: (vhost) => <Button kind="quiet" onClick={() => remove(vhost)}>Delete</Button> },
];

export function Vhosts() {
  return (
    <Page title="Vhosts" about="Each has its own queues, exchanges and permissions." actions={<Button kind="primary" onClick={add}>New vhost</Button>}>
      <Card><Listing address="vhosts" search="vhosts" columns={COLUMNS} empty={<Empty icon="vhosts" title="No vhosts" />} /></Card>
    </Page>
  );
}

function add() {
  ask({
    title: "New vhost",
    action: "Create vhost",
    fields: [{ name: "name", label: "Name" }, { name: "description", label: "Description", optional: true }],
    async submit({ text }) {
      await create("vhost", text("name"), path`vhosts/${text("name")}`, { description: text("description") });
      return `Created vhost ${text("name")}`;
    },
  });
}

function remove({ name, messages }: Vhost) {
  ask({
    title: `Delete vhost ${name}?`,
    text: `All its queues, exchanges and policies go, with ${plural(messages, "message")}. It cannot be undone.`,
    fields: [{ name: "name", label: "Type its name to go ahead" }],
    action: "Delete",
    destroys: true,
    async submit({ text }) {
      if (text("name") !== name) throw new Error("That is not its name");
      await change("DELETE", path`vhosts/${name}`);
      return `Deleted vhost ${name}`;
    },
  });
}
