// Measures the built package, and exits with 1 if a target is missed: npm run bench [-- NAME...]
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatTable } from '../../lib/report/table';
import { clusterTable, nodeTable, outdatedTraces } from './fleets';
import type { Measure } from './measure';
import { newProject, SHAPES } from './speed';

function print(head: string[], rows: string[][]): void {
  console.log(`${formatTable({ columns: head, rows }, { width: 200 })}\n`);
}

const missed = ({ value, atMost }: Measure): boolean => atMost !== undefined && !(value <= atMost);

function row(measure: Measure): string[] {
  const { name, value, unit, atMost, detail = '' } = measure;
  const target = atMost === undefined ? '' : `at most ${atMost}: ${missed(measure) ? 'MISSED' : 'met'}`;
  return [name, `${value.toFixed(unit === 'MB' ? 0 : 2)} ${unit}`, target, detail];
}

function printSpeed(names: readonly string[]): void {
  console.log(`${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`);
  const folder = mkdtempSync(join(tmpdir(), 'eks-headroom-bench-'));
  try {
    const write = newProject(folder);
    const measures = names.flatMap((name) => SHAPES[name]?.(write) ?? []);
    print(['Measure', 'Result', 'Target', 'Detail'], measures.map(row));
    if (measures.some(missed)) process.exitCode = 1;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function printFleets(): void {
  console.log("Recorded runs of the real aws-node, AWS's defaults / one pair / per group");
  for (const [head = [], ...rows] of [clusterTable(), nodeTable()]) print(head, rows);
  for (const name of outdatedTraces()) {
    console.log(
      `The trace "${name}" is of settings that the planner no longer gives. Record it again: see test/upstream/aws-node.`,
    );
    process.exitCode = 1;
  }
}

const known = [...Object.keys(SHAPES), 'fleets'];
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`Nothing is named "${unknown}". Give any of: ${known.join(', ')}.`);
  process.exit(2);
}
if (names.some((name) => name in SHAPES)) printSpeed(names);
if (names.includes('fleets')) printFleets();
