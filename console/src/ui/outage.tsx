import { useEffect, useState } from "preact/hooks";

import { outages } from "../api/poll";
import { duration } from "../format";

function Age({ since }: { since: number }) {
  const [, setTick] = useState({});
  useEffect(() => {
    const timer = setInterval(() => setTick({}), 1000);
    return () => clearInterval(timer);
  }, []);
  return <>What is shown is {duration(1000 * Math.ceil((Date.now() - since) / 1000))} old. </>;
}

// One notice for all the polls on the page. The age is outside the alert, or a screen reader would say each second.
export function Outage() {
  const reports = outages.use();
  if (!reports[0]) return null;
  const times = reports.flatMap(({ loadedAt }) => loadedAt ?? []);
  return (
    <p class="problem outage">
      <span role="alert">{reports[0].reason}</span> {times.length > 0 && <Age since={Math.min(...times)} />}
      Trying again…
    </p>
  );
}
