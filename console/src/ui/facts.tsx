import { Exact } from "./text";

// Values by their labels. An empty one is left out.
export function Facts({ facts }: { facts: Record<string, string | number | false | undefined> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <bdi>
                  <Exact text={String(value)} />
                </bdi>
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
