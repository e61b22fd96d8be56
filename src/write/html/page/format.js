// Figures as text. Times, percentages and bytes follow write/cell.c digit for digit, in BigInts.

const TIME_UNITS = { ns: 1n, us: 1000n, ms: 1000000n, s: 1000000000n };
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

function magnitude(value) {
  return value < 0n ? -value : value;
}

// dividend / divisor, with halves rounded away from zero.
function decimal(dividend, divisor, decimals) {
  const size = magnitude(divisor);
  const scaled = (magnitude(dividend) * 10n ** BigInt(decimals) + size / 2n) / size;
  const digits = String(scaled).padStart(decimals + 1, "0");
  const sign = scaled && dividend < 0n !== divisor < 0n ? "-" : "";
  return `${sign}${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

// Without a unit, the time picks its own.
function formatTime(totalNs, unit, calls = 1n) {
  const reached = (name) => magnitude(totalNs) / calls >= TIME_UNITS[name];
  const name = unit || ["s", "ms", "us"].find(reached) || (totalNs ? "ns" : "us");
  return decimal(totalNs, calls * TIME_UNITS[name], 3) + name;
}

// For a time that is a Number, as on a chart.
function formatNs(ns) {
  return formatTime(BigInt(Math.round(ns)));
}

function formatPercent(part, whole) {
  return `${whole ? decimal(100n * part, whole, 2) : "0.00"}%`;
}

function formatBytes(bytes) {
  let step = 0;
  while (step + 1 < BYTE_UNITS.length && magnitude(bytes) >> BigInt(10 * step + 10)) step++;
  return `${step ? decimal(bytes, 1n << BigInt(10 * step), 2) : bytes} ${BYTE_UNITS[step]}`;
}

function grouped(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

function counted(count, noun) {
  return `${grouped(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}
