"""The words of the page of results. They describe the set-up; every figure and verdict is filled in."""

PAGE = """\
# The papers' experiments

`ssl-bnp reproduce SPEECH_FOLDER --trials $trials --seed $seed` wrote this page, its figures and
[every cell as CSV]($folder/scores.csv). The speech is $speech.
`ahb` and `dma` are the papers' methods as this package has them, and `$default` is its default.
The package's `docs/methods.md` describes the papers' methods and the baselines.

## How to read it

- **Success** is the share of trials, in %, with the exact count and every talker within 15°. In $trials
  trials, a share near a half is uncertain by about $margin points (two standard errors).
- **RMSE** is in degrees, over the talkers found within 15°. A missed talker lowers success, and is left out
  of RMSE. So a method can lower its RMSE by missing hard talkers: read the two together.
- **RMSE with misses** takes every true talker: its distance to the estimate paired with it, however far;
  to the nearest one if there are too few; 180° if there is none. The papers do not say which kind theirs is.
- The circular-harmonics baselines, NormMUSIC and SRP-PHAT are **told the count**. The source-counting
  baselines are **told the room**, with settings tuned for each, and all but BNP that the count is at most
  four. `ahb`, `dma` and `$default` are told nothing, and have one setting for every room.
- Every system hears the same audio. The baselines were tuned on the same audio as the papers' methods,
  their band and their share of the loudest bins included, so they may be stronger than the papers' own.

The rooms, arrays and levels are the papers'. The speech is not TIMIT; each talker is the least silent of
eight excerpts from a random recording. Rooms are images up to order 20, and then a diffuse tail.

## Circular harmonics: twelve microphones on a 5 cm radius

SongGong, Chen and Wang, 2021. Two seconds of speech from 2 m, in a room of 9.7 by 7.05 by 3 m.

$ring_findings

Figures that differ by less than their uncertainty can swap places with another seed.

### Talkers' positions (its Tables II to IV)

RT60 0.3 s, SNR 10 dB. RMSE, with the paper's in brackets:

$rmse

Success / RMSE with misses:

$success

### Angular distance (its figure 8)

Two talkers, RT60 0.3 s. Success / RMSE, over SNRs from 0 to 20 dB:

$distance

![Success and RMSE against the angle between two talkers]($folder/distance.png)

### Noise types (its figure 9)

Two talkers 70° apart, RT60 0.3 s. Each microphone gets its own stretch of the noise, and the SNR is over
the whole band, so a noise that lies in a narrow one does little harm. These stand in for
the NOISEX-92 recordings: $stand_ins.
Success / RMSE, over SNRs from 0 to 20 dB:

$noise_types

![Success and RMSE against SNR for each noise]($folder/noise-types.png)

### Reverberation (its figures 10 and 11)

SNR 15 dB. Success / RMSE, over two, three and four talkers:

$reverberation

![Success and RMSE against RT60]($folder/reverberation.png)

### Noise level (its figures 12 and 13)

RT60 0.3 s. Success / RMSE, over two, three and four talkers:

$noise_level

![Success and RMSE against SNR]($folder/noise-level.png)

## Source counting: four microphones on a 2 cm radius

Song et al., figure 4. One second of speech from 2 m, in a room of 6 by 6 by 4 m, with neighbours 25° to 120°
apart. The paper's text gives a ranking and no figures.

$cross_findings

The paper scores the count alone, which wrong directions can also give. Cells are the right count in % /
success. On four microphones NormMUSIC can give three directions at most.

$counting

![Right counts and success against the number of talkers]($folder/counting.png)

## Ablation

Success / RMSE with one part taken out, and the other settings left as they are.

$ablation

| Variant | What changes |
| --- | --- |
| no power, rise or variance cue | That sigmoid is left out of the weight |
| no weights | Every bin is clustered, and counts as one |
| no ordering | The mixture meets the selected bins in the order of time |
| unweighted update | The weights select the bins, which then count as one each |
| peaks, no mixture | The talkers are the weighted histogram's peaks above a share of the highest |
| steered, no mixture | The default method's azimuths are its network's peaks. The network counts either way |
"""
