// The checks of this broker's journal, and the damage that they have found.

import { change, isAdministrator } from "../api";
import { bytes, count } from "../format";
import { useRead } from "../hooks";
import { ask, tell } from "../ui/dialog";
import { Button, Card, Facts, Loaded, Notice } from "../ui/parts";

interface Check {
  open: boolean;
  checked_bytes: number;
  total_bytes: number;
  repaired: number;
  damaged: { path: string; offset: number; reason: string; losses: { owner: string; messages: number }[] }[];
}

export function JournalCard() {
  const check = useRead<Check>("pillarbox/store", 2);
  const lost = (check.value?.damaged ?? []).flatMap((file) => file.losses).reduce((sum, loss) => sum + loss.messages, 0);
  const actions = isAdministrator() && (
    <>{lost > 0 && <Button onClick={() => giveUp(lost)}>Give up unreadable messages</Button>}<Button onClick={scrub}>Check now</Button></>
  );
  return (
    <Card title="Journal" actions={actions}>
      <Loaded from={check}>
        {({ open, checked_bytes, total_bytes, repaired, damaged }) => (
          <>
            {damaged.map(({ path, offset, reason, losses }) => (
              <Notice tone="bad" title={`${path} is damaged at offset ${offset}: ${reason}.`}>
                {losses.map(({ owner, messages }) => `Unreadable in ${owner}: ${count(messages)}.`).join(" ")}
              </Notice>
            ))}
            <Facts of={[
              ["Latest check", !open ? "The journal is closed" : total_bytes ? `${bytes(checked_bytes)} of ${bytes(total_bytes)}` : "Yet to begin"],
              ["Files repaired", count(repaired)],
            ]} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function scrub() {
  change("POST", "pillarbox/store/scrub").then(() => tell("Checking every file"), (error: Error) => tell(error.message));
}

function giveUp(lost: number) {
  ask({
    title: `Give up the ${count(lost)} that cannot be read?`,
    text: "The other members are asked once more. What none of them has is removed for good, and the queues go on.",
    action: "Give up",
    destroys: true,
    submit: () => change("DELETE", `pillarbox/store/damaged?at_most=${lost}`).then(() => "Gave up the unreadable messages"),
  });
}
