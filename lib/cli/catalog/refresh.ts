import { existsSync, statSync } from 'node:fs';
import { factsByName } from './convert';
import { bundledCatalog } from '../../catalog/lookup';
import type { Catalog } from '../../catalog/types';
import { isSame } from '../../plan/spec/lock';
import { formatCount } from '../../plan/util/format';
import type { Context } from '../context';
import { InputError, messageOf } from '../../files/errors';
import { checkOutput, writeFileAtomic } from '../../files/disk';
import { formatCatalog, readCatalog } from '../../files/read-catalog';
import { paragraph } from '../../report/text';
import { describeRegions, readSaved } from './describe';

const NO_TYPE = 'No type has all of the facts, so nothing was written. Save the output whole, with no --query.';

export interface RefreshOptions {
  readonly out: string;
  readonly region?: readonly string[];
  readonly from?: string;
  readonly source?: string;
  readonly date?: string;
  readonly prune?: boolean;
}

export async function refreshCatalog(options: RefreshOptions, context: Context): Promise<void> {
  const { out, from, prune, region = [] } = options;
  checkOutput(out, [from]);
  const old = readOld(out);
  const described = await (from === undefined ? describeRegions(region, context) : readSaved(from, context));
  if (described.partial) {
    const message = 'The input has a NextToken, so it is only a part of the list.';
    if (prune) throw new InputError(`${message} Save all pages, or leave out --prune.`);
    context.note(`warning: ${message}`);
  }

  const fresh = factsByName(described.types, (warning) => context.note(`warning: ${warning}`));
  if (Object.keys(fresh).length === 0) throw new InputError(NO_TYPE);
  const instanceTypes = { ...(!prune && old?.instanceTypes), ...fresh };
  const source = options.source ?? described.source;
  const date = options.date ?? described.date.toISOString().slice(0, 10);
  writeFileAtomic(out, formatCatalog({ formatVersion: 1, source, date, instanceTypes }));

  const known = new Map(Object.entries({ ...bundledCatalog.instanceTypes, ...old?.instanceTypes }));
  const names = Object.keys(fresh).sort();
  const added = names.filter((name) => !known.has(name));
  const changed = names.filter((name) => known.has(name) && !isSame(known.get(name), fresh[name]));
  const absent = Object.keys(old?.instanceTypes ?? {}).filter((name) => !Object.hasOwn(fresh, name));
  const say = (text: string, lead = ''): void => context.print(paragraph(text, context.layout.width, lead));
  say(`Wrote ${formatCount(Object.keys(instanceTypes).length, 'type')} to ${out}.`);
  say(`Against ${old ? 'the old file and ' : ''}the bundled catalog: ${added.length} new, ${changed.length} changed.`);
  if (added.length > 0) say(added.join(', '), '  New: ');
  if (changed.length > 0) say(changed.join(', '), '  Changed: ');
  if (absent.length > 0) say(absent.join(', '), prune ? '  Removed: ' : '  Not listed now, but kept: ');
  if (!old) say(`To use it, put its path in your spec's "catalog" field, or pass --catalog.`);
}

/** Runs before any call to AWS, so that no other kind of file is replaced. */
function readOld(path: string): Catalog | undefined {
  try {
    return existsSync(path) && statSync(path).size > 0 ? readCatalog(path) : undefined;
  } catch (error) {
    const message = `${path} is not a catalog, so it was left alone. Remove it, or name another file with --out.`;
    throw new InputError([message, ...messageOf(error).split('\n').slice(0, 3)].join('\n'));
  }
}
