import Foundation

extension Workload {
  /// Sequences that chance would seldom draw. A script's place is its seed, which sets its `tuning`, so new
  /// ones go at the end.
  package static let scripts: [[Step]] = [
    everyKindOfCommit,
    everyKindOfCommit,
    [Step(.save(2)), Step(.changeSlots), Step(.rotate), Step(.forgetKeys), Step(.close), Step(.destroy)],
    // Whoever comes next sees a change that is not on the disk yet, and builds on it.
    [Step(.open, .kill, at: "new directory", sparing: 1), Step(.save(1))],
    [Step(.open, .kill, at: "new directory", sparing: 4), Step(.save(1))],
    [Step(.open, .kill, at: "key file name"), Step(.save(1))],
    [Step(.open, .kill, at: "manifest name"), Step(.open), Step(.log), Step(.delete())],
    [Step(.save(12)), Step(.close), Step(.delete(), .kill, at: "commit"), Step(.open)],
    [Step(.save(1)), Step(.close, .kill, at: "head name"), Step(.save(1))],
    [Step(.save(1)), Step(.rotate, .kill, at: "key file name"), Step(.rotate)],
    // Linux forgets what these fsyncs failed to write.
    [Step(.save(2)), Step(.save(1), .fail(EIO), at: "commit"), Step(.save(1)), Step(.close)],
    [Step(.save(3)), Step(.close, .fail(EIO), at: "checkpoint entity"), Step(.open), Step(.close)],
    [Step(.save(1)), Step(.close, .fail(EIO), at: "anchor"), Step(.save(1)), Step(.save(1))],
    // The place of the anchor that one power cut tore must not be the one spared for the next.
    [Step(.save(1))] + (0..<8).flatMap { _ in [Step(.losePower), Step(.open)] },
    // A failed creation clears away what it made, and the power fails meanwhile.
    [Step(.open, .fail(EIO), at: "commit"), Step(.open)],
    [Step(.open, .fail(EIO), at: "key file name"), Step(.open)],
    [Step(.changeIndex), Step(.save(2, of: .ada)), Step(.save(2)), Step(.rebuild(after: .powerLoss))],
    [Step(.save(1)), Step(.rebuild(after: .lostManifest))],
    [Step(.save(2)), Step(.drop), Step(.acceptRollback)],
    [Step(.changeIndex), Step(.save(3, of: .ada)), Step(.backUp), Step(.eraseOwner(.ada)), Step(.restore)],
    // There is no room for a new anchor, and the old one must stay gone.
    [Step(.acceptRollback, .fullDisk), Step(.acceptRollback, .fullDisk)],
    // A failed restore has files of records to clear away.
    [Step(.save(12)), Step(.restore, .fail(EIO), at: "streamed entity")],
    // The frame is on its way to the disk when its file turns out not to fit.
    [Step(.save(1)), Step(.close), Step(.log)] + Array(repeating: Step(.save(3), .fullDisk), count: 4),
    [Step(.keepHistory(.filePrefix))] + Array(repeating: Step(.saveFile()), count: 3)
      + [
        Step(.deleteFile), Step(.rotate), Step(.restore), Step(.rebuild(after: .lostHead)), Step(.eraseFile),
      ],
    [Step(.keepHistory("record.1")), Step(.save(12)), Step(.save(12)), Step(.rebuild(after: .nothing))],
    // An upload dies between its chunks and its manifest, and the next one clears them away.
    [Step(.open), Step(.saveFile(isLarge: true), .kill, at: "commit"), Step(.saveFile(isLarge: true))],
    // A handle that opens after a failed write-back checkpoints the files that it lost.
    [Step(.save(3)), Step(.failWriteBack), Step(.erase(), by: 1), Step(.open, by: 1)],
    [Step(.burst), Step(.burst, .fail(EIO), at: "write-back"), Step(.burst, by: 1), Step(.burst)],
    [Step(.burst), Step(.save(1), by: 1), Step(.burst), Step(.erase(), by: 1), Step(.burst), Step(.close)],
  ]

  private static let everyKindOfCommit: [Step] = [
    Step(.save(1)), Step(.save(4)), Step(.close), Step(.save(12)), Step(.save(2)), Step(.erase()),
    Step(.save(1)),
    Step(.close), Step(.save(1)),
  ]
}
