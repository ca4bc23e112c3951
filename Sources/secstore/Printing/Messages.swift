import Formats
import Primitives

/// Everything that is not a result: notes, warnings, errors and progress, on stderr.
///
/// With `--json`, stderr carries JSON alone. A message that cannot be written is dropped, since there
/// is nowhere left to say so.
final class Messages: Sendable {
  private struct ProgressLine {
    /// Quick work never shows one.
    var nextUpdate: Deadline = Deadline(after: .milliseconds(300))
    var isShown: Bool = false
  }

  private let isJSON: Bool
  private let isTerminal: Bool = StandardStream.error.isTerminal && ThisProcess.variable("TERM") != "dumb"
  private let progressLine: Locked<ProgressLine> = Locked(ProgressLine())

  init(isJSON: Bool) { self.isJSON = isJSON }

  /// One line for people. Left out with `--json`.
  func note(_ text: String) { if !isJSON { print(text.escaped) } }

  func warn(_ warning: StoreError) { show(warning, as: "warning", colour: 33) }

  func fail(_ error: StoreError) { show(error, as: "error", colour: 31) }

  /// Shows on a terminal how far long work has come. Call it as often as you like, from any thread.
  func progress(_ activity: String, done: Int, of total: Int? = nil) {
    guard isTerminal, !isJSON else { return }
    progressLine.withLock { line in
      guard line.nextUpdate.hasPassed else { return }
      line = ProgressLine(nextUpdate: Deadline(after: .milliseconds(100)), isShown: true)
      let text = "\(activity): \(done.grouped)" + (total.map { " of \($0.grouped)" } ?? "")
      // A line that wraps could not be taken back.
      StandardStream.error.show("\r\(text.escaped.prefix((StandardStream.error.width ?? 80) - 1))\u{1B}[K")
    }
  }

  func clearProgress() {
    progressLine.withLock { line in
      if line.isShown { StandardStream.error.show("\r\u{1B}[K") }
      line.isShown = false
    }
  }

  private func show(_ problem: StoreError, as level: String, colour: Int) {
    let hint = problem.commandHint
    if isJSON {
      var fields: JSONFields = ["code": problem.code.name, "message": problem.message, "hint": hint]
      if let key = problem.key { fields.add("key", key) }
      fields.add("level", level)
      return print(fields.jsonText)
    }
    let label =
      isTerminal && ThisProcess.variable("NO_COLOR") == nil
      ? "\u{1B}[1;\(colour)m\(level):\u{1B}[0m" : "\(level):"
    print("secstore: \(label) \(problem.message.escaped)" + (hint.isEmpty ? "" : "\n\(hint.escaped)"))
  }

  private func print(_ text: String) {
    clearProgress()
    StandardStream.error.show(text + "\n")
  }
}
