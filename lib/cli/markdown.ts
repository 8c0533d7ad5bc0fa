import { labelOf, type Remark } from '../report/findings';
import { safe } from '../report/text';

/** GitHub refuses a comment of more than 65,536 characters. */
const LONGEST = 60_000;

/** Text that starts no markup, link, mention or issue reference, and stays on its line. */
export function escapeMarkdown(text: string): string {
  return (
    safe(text)
      .replace(/[\\`*_[\]<>|~&$!#]/g, '\\$&')
      // GitHub finds these after the escapes are gone, so a character with no width breaks them up.
      .replace(/(@|#|:(?=\/\/|[\w+\\-]+:)|\bwww|\bGH(?=-\d))/gi, '$1&#8203;')
  );
}

export function findingItem(remark: Remark): string {
  const { code, path, message, fix } = remark;
  const head = `**${labelOf(remark)[0]}**${code ? ` \`${code}\`` : ''} at ${escapeMarkdown(path)}`;
  return `- ${head}: ${escapeMarkdown(message)}${fix ? `<br>**Fix:** ${escapeMarkdown(fix)}` : ''}`;
}

/** Joins as many of the parts as fit in one comment. `rest` says where to find the others. */
export function fitComment(parts: readonly string[], rest: string): string {
  let length = 0;
  const kept = parts.filter((part) => (length += part.length + 2) <= LONGEST);
  return [...kept, ...(kept.length < parts.length ? [`Cut to fit a comment. ${rest}`] : [])].join('\n\n');
}
