import { type Command, Option } from 'commander';
import type { Invocation } from '../../base/invocation.ts';
import type { AuditFormat } from '../../export/audit/formats.ts';
import type { AuditOptions } from '../commands/reports/audit.ts';

const FORMATS: AuditFormat[] = ['table', 'json', 'csv'];

export function addAuditCommand(program: Command, invocation: () => Invocation): void {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  program
    .command('audit')
    .description('list every request, grant, gate, plan, commit, push and lifted budget, and who answered')
    .argument('[period]', 'UTC days, as in today, 7d, 2026-03, 2026-01..2026-03 or all', 'all')
    .option('--room <room>', 'only this room, by its id; can be repeated', collect)
    .option('--person <person>', 'only what this person asked for or answered, by id or name; can be repeated', collect)
    .addOption(new Option('--format <format>', 'how to print it').choices(FORMATS).default('table'))
    .action(async (period: string, options: AuditOptions) =>
      (await import('../commands/reports/audit.ts')).audit(invocation(), period, options),
    );
}
