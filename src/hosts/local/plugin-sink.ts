import type { TurnReporter } from '../../agents/drivers/driver.ts';
import type { ModelSource } from '../../agents/usage/prices.ts';
import { usageOf } from '../../agents/usage/totals.ts';
import type { ReplySink } from '../../plugins/plugins.ts';

/** Passes a plugin's output to its turn. A total without dollars gets its model's list price. */
export function pluginSink(turn: TurnReporter, source: ModelSource): ReplySink {
  return {
    say: (text) => turn.say(text),
    alive: () => turn.alive(),
    checklist: (items) => turn.checklist(items),
    usage: (total) => turn.usage(total.usd === undefined ? usageOf({ ...total, summed: true }, source) : total),
  };
}
