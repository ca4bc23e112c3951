import Glibc
import Primitives

/// Runs command lines and turns their failures into messages and exit statuses.
enum Program {
  static let version: String = "2.0.0"

  /// Not an exit status of ours: whoever read the output has gone.
  private static let closedPipe: Int32 = 128 + SIGPIPE

  static func main() -> Never {
    let status: Int32
    do {
      try ThisProcess.prepare()
      guard let words = ThisProcess.arguments else {
        throw StoreError.usage(
          "An argument is not valid UTF-8.", hint: "Use a UTF-8 locale, or rename the file.")
      }
      if words.isEmpty { StandardStream.error.show(Help.overview) }
      status = words.isEmpty ? StoreError.Category.input.rawValue : run(words)
    } catch {
      status = report(error, to: Messages(isJSON: Parser.wantsJSON(CommandLine.arguments)))
    }
    if let signal = ThisProcess.interruptingSignal { ThisProcess.end(by: signal) }
    if status == closedPipe { ThisProcess.end(by: SIGPIPE) }
    exit(status)
  }

  /// Runs one command line and returns its exit status. Within a shell, it runs on that shell's store
  /// and leaves it open.
  static func run(_ words: [String], within shell: Context? = nil) -> Int32 {
    let isJSON = Parser.wantsJSON(words) || shell?.isJSON == true
    let messages = Messages(isJSON: isJSON)
    defer { messages.clearProgress() }
    do {
      let (command, arguments) = try Parser.parse(words)
      if shell != nil { try requireFitForShell(command, arguments) }
      let context = Context(arguments: arguments, isJSON: isJSON, messages: messages, shell: shell)
      // Each step runs even if an earlier one failed, and the first failure is the one to report.
      let steps = [
        Result { try command.run(context) },
        Result {
          if shell == nil { try StoreError.after("The command did its work", context.namedStore.close) }
        },
        Result { try context.output.flush() },
      ]
      for step in steps { try step.get() }
      return 0
    } catch {
      return report(error, to: messages)
    }
  }

  private static func requireFitForShell(_ command: Command, _ arguments: Arguments) throws {
    guard let name = command.runsInShell ? Flag.opening.first(where: arguments.has)?.name : command.name
    else { return }
    throw StoreError.usage(
      "\(name) cannot be used inside the shell, whose store is open.", hint: "Leave the shell first.")
  }

  private static func report(_ error: any Error, to messages: Messages) -> Int32 {
    if error.isErrno(EPIPE) { return closedPipe }
    // Only the type is named, since a foreign error's text might quote content.
    let failure =
      error as? StoreError
      ?? StoreError(
        .systemFailure, "An unexpected \(type(of: error)) ended the command.", hint: "Please report this.")
    messages.fail(failure)
    return failure.code.category.rawValue
  }
}
