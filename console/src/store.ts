import { useLayoutEffect, useState } from "preact/hooks";

// A value that the whole page shares.
export class Store<Value> {
  private readonly readers = new Set<() => void>();

  constructor(public value: Value) {}

  set(value: Value) {
    if (value === this.value) return;
    this.value = value;
    for (const redraw of this.readers) redraw();
  }

  // A hook: its component is drawn again at each change.
  use(): Value {
    const [, setDrawn] = useState({});
    const seen = this.value;
    useLayoutEffect(() => {
      const redraw = () => setDrawn({});
      this.readers.add(redraw);
      if (seen !== this.value) redraw();
      return () => void this.readers.delete(redraw);
    }, []);
    return seen;
  }
}

// What the components on the page have to report just now.
export class Reports<Report> extends Store<Report[]> {
  constructor() {
    super([]);
  }

  // A hook. The report stands for as long as its component gives that same one.
  useReport(report: Report | undefined) {
    useLayoutEffect(() => {
      if (report === undefined) return;
      this.set([...this.value, report]);
      return () => {
        const at = this.value.indexOf(report);
        this.set(this.value.filter((_, index) => index !== at));
      };
    }, [report]);
  }
}
