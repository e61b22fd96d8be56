// The timeline's events, in the form that write/html/timeline.c describes. Times are nanoseconds
// since the first event. A lane is decoded when it first comes into view.

const LAST_DIGIT = 63; // "?": the character of 0 as a number's last five bits
const MORE_DIGITS = 95; // "_": that of 0 where more bits follow

// The first position from `from` on whose value is at least `least`, in ascending values. It looks
// in growing strides, since the answer is usually near.
function firstAtLeast(values, least, from = 0) {
  let low = from;
  let high = from;
  for (let stride = 1; high < values.length && values[high] < least; stride *= 2) {
    low = high + 1;
    high += stride;
  }
  high = Math.min(high, values.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Events that do not overlap, in order of time, so that both `starts` and `ends` ascend.
class Lane {
  constructor(text, kind) {
    let numbers = 0;
    for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) < MORE_DIGITS) numbers++;
    const count = (this.count = numbers / (kind === "stream" ? 4 : 3));
    this.ofSteps = kind === "steps";
    this.starts = new Float64Array(count);
    this.ends = new Float64Array(count);
    this.labels = new (this.ofSteps ? Float64Array : Uint32Array)(count); // or steps' numbers
    this.queued = kind === "stream" ? new Float64Array(count) : null; // -1 where unknown
    this.busyBefore = new Float64Array(count + 1); // the sum of the earlier events' durations
    let position = 0;
    const next = () => {
      for (let value = 0, scale = 1; ; scale *= 32) {
        const code = text.charCodeAt(position++);
        if (code < MORE_DIGITS) return value + (code - LAST_DIGIT) * scale;
        value += (code - MORE_DIGITS) * scale;
      }
    };
    for (let at = 0, now = 0; at < count; at++) {
      this.starts[at] = now += next();
      const duration = next();
      this.ends[at] = now += duration;
      this.busyBefore[at + 1] = this.busyBefore[at] + duration;
      this.labels[at] = next();
      if (this.queued) this.queued[at] = next() - 1;
    }
  }

  // The event that holds the instant, or else the one closest to it.
  nearest(ns) {
    const after = Math.min(firstAtLeast(this.ends, ns), this.count - 1);
    return after && ns - this.ends[after - 1] < this.starts[after] - ns ? after - 1 : after;
  }

  // For each position, how many earlier events have a label that is marked in `found`.
  matchesBefore(found) {
    if (this.found !== found) {
      this.found = found;
      const sums = (this.matches ??= new Uint32Array(this.count + 1));
      for (let at = 0; at < this.count && !this.ofSteps; at++)
        sums[at + 1] = sums[at] + found[this.labels[at]];
    }
    return this.matches;
  }
}

class Events {
  constructor() {
    Object.assign(this, reportBlock("timeline"));
    this.tracks = block("report", "tracks").trimEnd().split("\n").map((line) => {
      const [kind, name, ...texts] = line.split(" ");
      const lanes = texts.map((text) => once(() => new Lane(text, kind)));
      return { name: wholeText(name), lanes, open: true };
    });
    this.hues = new Uint16Array(this.labels.length / 4);
    for (let label = 0; label < this.hues.length; label++)
      this.hues[label] = hueOf(shortText(this.labels[4 * label]), texts[this.labels[4 * label + 3]]);
  }

  shortName(lane, at) {
    return lane.ofSteps ? `Step ${lane.labels[at]}` : shortText(this.labels[4 * lane.labels[at]]);
  }

  // Its name, its shapes and the name of what called or launched it.
  textsOf(lane, at) {
    const first = 4 * lane.labels[at];
    if (lane.ofSteps) return [this.shortName(lane, at)];
    return this.labels.slice(first, first + 3).map(wholeText);
  }

  // For each label, 1 if its name holds the query, which is in lower case.
  find(query) {
    const holds = lowerTexts().map((text) => text.includes(query));
    return Uint8Array.from(this.hues, (_, label) => holds[this.labels[4 * label]]);
  }
}
