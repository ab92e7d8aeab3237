// Showing frame n: from a clip or a linked file if the browser plays one, and else the nearest still.

const SLACK = 1e-4; // seconds by which a browser may round a timestamp down

// Firefox lands beside the frame in Matroska files with B-frames, and does not own up to it.
const isInexact = (source) => Boolean(source.reordersInMkv) && /Firefox/.test(navigator.userAgent);

class Player {
  /** `onFrame` hears of every change of frame. */
  constructor(onFrame) {
    this.onFrame = onFrame;
    this.stage = byId("stage");
    this.still = this.stage.querySelector("img");
    this.media = this.stage.querySelector("video");
    this.media.onseeked = () => this.#seek();
    this.media.onplay = this.media.onpause = () => this.#playOrPause();
    this.media.onclick = byId("play").onclick = () => this.toggle();
    byId("speed").onchange = ({ target }) => {
      this.media.playbackRate = this.media.defaultPlaybackRate = Number(target.value);
    };
    byId("choose").onclick = () => byId("file").click();
    byId("file").onchange = ({ target }) => {
      const [file] = target.files;
      const reordersInMkv = /\.mkv$/i.test(file.name);
      this.#try([{ file, clock: this.opened.clock, first: 0, reordersInMkv }]);
      target.value = "";
    };
  }

  open(opened, frame) {
    this.opened = opened;
    const sources = opened.sources.map((source) => ({ ...source, clock: new Clock(source.clock) }));
    this.#try(sources.sort((a, b) => isInexact(a) - isInexact(b)));
    this.show(frame);
  }

  show(frame) {
    this.media.pause();
    this.#moveTo(frame);
    this.#seek();
  }

  step(direction) {
    this.show(this.frame + direction);
  }

  /** Ten frames or, without a video, to the next still. */
  leap(direction) {
    const { stills } = this.opened.video;
    if (!this.failed || !stills.length) return this.show(this.frame + 10 * direction);
    const after = below(stills, this.frame + (direction > 0), (still) => still.frame);
    this.show(stills[after - (direction < 0)]?.frame ?? this.frame);
  }

  toggle() {
    if (!this.source) return;
    if (!this.media.paused) return this.show(this.frame);
    if (this.frame === this.opened.stop - 1) this.show(this.opened.start);
    this.media.play().catch(() => {}); // a pause may overtake it
  }

  #try([source, ...others]) {
    const { media } = this;
    URL.revokeObjectURL(media.src);
    media.cancelVideoFrameCallback(this.watching);
    Object.assign(this, { source: null, sought: null, failed: !source });
    delete this.stage.dataset.shown;
    byId("play").disabled = !source;
    byId("play").classList.remove("playing");
    media.hidden = !source;
    this.#showStill();
    if (!source) {
      media.removeAttribute("src");
      return media.load();
    }
    media.onerror = () => this.#try(others);
    // A file without pictures that this browser can decode may still load, for its sound.
    media.onloadedmetadata = () => {
      const isWhole = media.duration >= 0.98 * source.clock.timeOf(source.clock.length - 1);
      if (!media.videoWidth || !isWhole) this.#try(others);
    };
    // Browsers disagree on the time at which a file begins, so its first picture is asked.
    this.watching = media.requestVideoFrameCallback((_, { mediaTime }) => {
      this.source = { ...source, origin: mediaTime };
      this.sought = source.first;
      this.#presented(mediaTime);
      this.#seek();
    });
    const clip = () => new Blob([bytesOf(source.clip)], { type: "video/mp4" });
    media.src = source.link ?? URL.createObjectURL(source.file ?? clip());
  }

  #moveTo(frame) {
    this.frame = clamp(frame, this.opened.start, this.opened.stop - 1);
    this.#showStill();
    this.onFrame(this.frame);
  }

  /** One seek at a time, to the middle of the frame, where no rounding can reach another. */
  #seek() {
    const { media, source, frame } = this;
    if (!source || media.seeking || !media.paused || this.sought === frame) return;
    this.sought = frame;
    media.currentTime = source.origin + source.clock.middleOf(frame - source.first);
  }

  #playOrPause() {
    byId("play").classList.toggle("playing", !this.media.paused);
    if (this.media.ended) this.#moveTo(this.opened.stop);
    else this.#seek();
  }

  /** The browser says which picture it has put on the screen. */
  #presented(mediaTime) {
    const { media, source } = this;
    const shown = source.first + source.clock.frameAt(mediaTime - source.origin + SLACK);
    this.stage.dataset.shown = shown;
    this.watching = media.requestVideoFrameCallback((_, next) => this.#presented(next.mediaTime));
    if (media.paused) return this.#tell(this.#doubt(shown));
    this.sought = null;
    if (shown >= this.opened.stop) this.show(shown);
    else this.#moveTo(shown);
  }

  #doubt(shown) {
    if (isInexact(this.source)) return "Firefox may show a neighbouring frame of an MKV file.";
    const hasArrived = !this.media.seeking && this.sought === this.frame;
    return hasArrived && shown !== this.frame ? `This browser shows frame ${shown} instead.` : "";
  }

  #showStill() {
    const {
      sources,
      video: { stills },
    } = this.opened;
    const still = this.failed && stills[nearest(stills, this.frame, ({ frame }) => frame)];
    this.still.hidden = !still;
    if (!still) return this.#tell(this.failed ? "The video was not found." : "");
    this.still.src = stillAddress(still.block);
    const why = sources.length ? "is missing, or this browser cannot play it" : "is not playable";
    const which = still.frame === this.frame ? "A still of" : "The nearest still, of";
    this.#tell(`${which} frame ${still.frame}. The video ${why}.`);
  }

  #tell(text) {
    byId("notice").hidden = !text;
    byId("notice").firstChild.textContent = text;
  }
}
