import { Card, Empty, Page } from "../ui/parts";

export function Group() {
  return (
    <Page title="HA group">
      <Card><Empty icon="group" title="This broker runs alone" /></Card>
    </Page>
  );
}
