import { change, create, hasTag, path } from "../api";
import { useVhosts } from "../hooks";
import type { Fields } from "../types";
import { ask, jsonField, vhostField } from "../ui/dialog";
import { Button, Card, Empty, Page, Pairs } from "../ui/parts";
import { Listing, type Column } from "../ui/table";
import { vhostColumn } from "./queues";

interface Policy {
  vhost: string;
  name: string;
  pattern: string;
  "apply-to": string;
  priority: number;
  definition: Fields;
}

export function Policies() {
  const vhosts = useVhosts();
  const mayChange = hasTag("administrator", "policymaker");
  const buttons = (policy: Policy) => mayChange && (
    <><Button kind="quiet" onClick={() => put([policy.vhost], policy)}>Edit</Button><Button kind="quiet" onClick={() => remove(policy)}>Delete</Button></>
  );
  const columns: Column<Policy>[] = [
    { title: "Policy", sort: "name", cell: (policy) => <span class="name">{policy.name}</span> },
    ...vhostColumn<Policy>(vhosts.length > 1),
    { title: "Pattern", cell: (policy) => <code>{policy.pattern}</code> },
    { title: "Applies to", kind: "extra", cell: (policy) => policy["apply-to"] },
    { title: "Definition", kind: "extra", cell: (policy) => <Pairs of={policy.definition} /> },
    { title: "Priority", sort: "priority", kind: "number extra", cell: (policy) => `${policy.priority}` },
    { title: "Actions", kind: "buttons", cell: buttons },
  ];
  return (
    <Page title="Policies" about="Settings that reach queues and exchanges by name. The match with the highest priority applies."
      actions={mayChange && <Button kind="primary" disabled={!vhosts.length} onClick={() => put(vhosts)}>New policy</Button>}>
      <Card>
        <Listing address="policies" search="policies" vhosts={vhosts} columns={columns}
          empty={<Empty icon="policies" title="No policies yet">One can give many queues a length limit or a dead-letter exchange.</Empty>} />
      </Card>
    </Page>
  );
}

function put(vhosts: string[], old?: Policy) {
  ask({
    title: old ? `Edit ${old.name}` : "New policy",
    text: "It applies at once. A limit on length or age discards the messages that are over it.",
    action: "Save",
    fields: [
      ...(old ? [] : [{ name: "name", label: "Name" }]),
      vhostField(vhosts),
      { name: "pattern", label: "Pattern", value: old?.pattern, hint: "A regular expression, such as ^orders\\." },
      { name: "apply-to", label: "Applies to", value: old?.["apply-to"], options: ["queues", "exchanges", "all", "classic_queues", "quorum_queues"] },
      { name: "priority", label: "Priority", kind: "number", value: `${old?.priority ?? 0}` },
      jsonField("definition", "Definition", 'Such as {"max-length": 10000, "dead-letter-exchange": "dead"}', old?.definition),
    ],
    async submit({ text, json }) {
      const body = { pattern: text("pattern"), "apply-to": text("apply-to"), priority: text("priority"), definition: json("definition") };
      const address = path`policies/${text("vhost")}/${old?.name ?? text("name")}`;
      await (old ? change("PUT", address, body) : create("policy", text("name"), address, body));
      return "Saved the policy";
    },
  });
}

function remove({ vhost, name }: Policy) {
  ask({
    title: `Delete policy ${name}?`,
    text: "What it matches goes back to its own arguments, or to the next policy.",
    action: "Delete",
    destroys: true,
    submit: () => change("DELETE", path`policies/${vhost}/${name}`).then(() => `Deleted policy ${name}`),
  });
}
