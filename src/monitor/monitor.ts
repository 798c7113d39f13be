import type { Hub } from '../rooms/hub.ts';
import { Health } from './health.ts';
import type { Metrics } from './metrics.ts';

/** A bot's health and metrics. The metrics library is loaded when there is first something to count or to show. */
export class Monitor {
  readonly health: Health;
  readonly #hub: Hub;
  #metrics: Promise<Metrics> | undefined;

  constructor(hub: Hub) {
    this.#hub = hub;
    this.health = new Health(hub);
    hub.feed.listen((news) => {
      if (news.type === 'live') return;
      this.metrics()
        .then((metrics) => metrics.count(news))
        .catch((err: unknown) => hub.current.log.error({ err }, 'Metrics could not be counted'));
    });
  }

  metrics(): Promise<Metrics> {
    this.#metrics ??= import('./metrics.ts').then(({ Metrics }) => new Metrics(this.#hub));
    return this.#metrics;
  }
}
