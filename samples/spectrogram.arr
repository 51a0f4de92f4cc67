# How loud each pitch of a sound is at each moment, in decibels. Time runs to the right, and pitch upwards.
#
#     arr run samples/spectrogram.arr --entry siren -o sound.wav
#     arr run samples/spectrogram.arr sound.wav --colormap=fire -o spectrogram.png

# A tone that rises and falls, with overtones.
fn siren(seconds: f64 = 3, rate: i64 = 44100) {
  let t = range(i64(seconds * rate)) / rate
  let phase = 2 * pi * 3000 * t + 2000 * sin(2 * pi * t)
  f32(0.5 * sin(phase) + 0.2 * sin(2 * phase) + 0.1 * sin(3 * phase))
}

# test: [[1], [1], [1], [1]]; 4; 1 => [[-100], [20 * log10(0.25)], [20 * log10(0.5)]]
fn main(sound: f32[n, channels] = siren()[:, None], size: i64 = 512, hop: i64 = 256) {
  let hann = sin(pi * range(size, dtype=f32) / size) ** 2
  let spectra = rfft(windows(mean(sound, axis=1), size, hop) * hann)
  reverse(transpose(20 * log10(max(abs(spectra) / size, 1e-5))), axis=0)
}
