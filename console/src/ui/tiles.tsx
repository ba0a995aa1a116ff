// Figures by their labels.
export function Tiles({ tiles }: { tiles: Record<string, string> }) {
  return (
    <dl class="card tiles">
      {Object.entries(tiles).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
