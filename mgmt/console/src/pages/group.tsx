// The HA group, as the broker's status describes it: each field is a fact, and each field of a member a column.

import { count, text, words } from "../format";
import { useRead } from "../hooks";
import type { Fields } from "../types";
import { Card, Empty, Facts, Loaded, None, Page } from "../ui/parts";
import { Table } from "../ui/table";

function shown(value: unknown) {
  if (value == null) return <None />;
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "number" ? count(value) : text(value);
}

export function Group() {
  const reading = useRead<{ cluster?: (Fields & { members?: Fields[] }) | null }>("pillarbox/status", 2);
  return (
    <Page title="HA group">
      <Loaded from={reading}>
        {({ cluster }) => {
          if (!cluster) {
            return <Card><Empty icon="group" title="This broker reports no HA group">With a standby and a witness, it outlives the loss of a machine.</Empty></Card>;
          }
          const { members = [], ...facts } = cluster;
          const names = [...new Set(["name", ...members.flatMap(Object.keys)])];
          const columns = names.map((name) => ({ title: words(name), cell: (member: Fields) => shown(member[name]) }));
          return (
            <>
              <Card title="Members"><Table columns={columns} rows={members} empty={<Empty icon="group" title="No members" />} /></Card>
              <Card title="This member"><Facts of={Object.entries(facts).map(([name, value]) => [words(name), shown(value)])} /></Card>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
