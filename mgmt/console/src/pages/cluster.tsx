import { bytes, count, sentence, words } from "../format";
import { useStatus } from "../hooks";
import type { Cluster, Member, Status } from "../types";
import { Badge, Card, Empty, Facts, Loaded, None, Notice, Page } from "../ui/parts";
import { Table, type Column } from "../ui/table";

function state({ reachable, in_step, copy, trouble, damaged, dropped, cut_off, loading }: Member) {
  if (!reachable) return <><Badge tone="bad">Unreachable</Badge><small>{trouble}</small></>;
  if (damaged) return <Badge tone="bad">Damaged</Badge>;
  if (copy) return <><Badge tone="warn">Copying</Badge><small>{bytes(copy[0])} of {bytes(copy[1])}</small></>;
  if (dropped) return <><Badge tone="warn">Dropped</Badge><small>{sentence(dropped)}</small></>;
  if (cut_off) return <><Badge tone="bad">Cut off</Badge><small>It has lost the clients' network.</small></>;
  if (loading) return <Badge tone="warn">Loading its queues</Badge>;
  return in_step ? <Badge tone="good">In step</Badge> : <Badge tone="warn">Not in step</Badge>;
}

const COLUMNS: Column<Member>[] = [
  { title: "Member", cell: ({ name, address }) => <><span class="name">{name}</span><small>{address}</small></> },
  { title: "Role", cell: ({ role, voter }) => <>{words(role)}<small>{!voter && "no vote yet"}</small></> },
  { title: "State", cell: state },
  { title: "Behind by", kind: "number extra", cell: ({ lag_bytes }) => (lag_bytes ? bytes(lag_bytes) : <None />) },
];

/** What is wrong with a cluster, if anything. */
export function clusterTrouble({ active, copies, detail, members }: Cluster): string | undefined {
  if (detail) return sentence(detail);
  if (!active) return "No member is active.";
  const lagging = members.filter((member) => !member.in_step).map((member) => member.name);
  if (members.some((member) => member.damaged)) return "A member's journal is damaged.";
  if (members.some((member) => member.cut_off)) return "A member has lost the clients' network.";
  const faults = [lagging.length > 0 && `Not in step: ${lagging.join(", ")}.`, copies === 1 && "Messages have only one copy."];
  return faults.filter(Boolean).join(" ") || undefined;
}

/** The cluster of a member that serves no clients. */
export const passiveCluster = (status?: Status) => (status?.cluster && status.cluster.role !== "active" ? status.cluster : undefined);

export function CopyNotice({ cluster: { active } }: { cluster: Cluster }) {
  return (
    <Notice tone="warn" title="This is a standby's copy, and is read-only.">
      {active ? <>Clients are on the active, <b>{active}</b>: use its console for changes.</> : "No member serves clients now."}
    </Notice>
  );
}

/** For a member with no copy, whose empty lists would look like a loss. */
export function NotActive({ cluster: { active, role } }: { cluster: Cluster }) {
  return (
    <Card>
      <Empty icon="cluster" title={role === "standby" ? "This member is a standby" : "This member is not the active"}>
        {active ? <>Queues and clients are on the active, <b>{active}</b>: use its console.</> : "No member serves clients now."}{" "}
        <a href="#/cluster">See the cluster</a>
      </Empty>
    </Card>
  );
}

export function ClusterPage() {
  const { value, error } = useStatus(2);
  return (
    <Page title="Cluster">
      {/* What a member said before it went down is no guide to its cluster. */}
      <Loaded from={error ? { error } : { value }}>
        {({ cluster }) => cluster ? <Details cluster={cluster} /> : (
          <Card>
            <Empty icon="cluster" title="This broker runs alone">
              A cluster outlives the loss of a machine. Start one with <code>pillarctl cluster init</code>.
            </Empty>
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

function Details({ cluster }: { cluster: Cluster }) {
  const trouble = clusterTrouble(cluster);
  return (
    <>
      {trouble ? <Notice tone="warn" title={trouble} /> : <Notice tone="good" title="Every member is in step." />}
      <Card title="Members"><Table columns={COLUMNS} rows={cluster.members} empty={<Empty icon="cluster" title="No members are known yet" />} /></Card>
      <Card title="State">
        <Facts of={[
          ["This member", `${cluster.name} (${cluster.role})`],
          ["Active member", cluster.active],
          ["Copies of a message", count(cluster.copies)],
          ["With no standby", cluster.require_standby ? "Nothing is confirmed" : "Confirms go on"],
          ["Floating address", cluster.floating_address],
          ["Failovers seen", count(cluster.failovers)],
        ]} />
      </Card>
    </>
  );
}
