import FoundationEssentials
import Primitives

/// The operands and flags of one command line, already checked against the command's row in the table.
///
/// Errors name flags but do not repeat values, which may be content or a secret given by mistake.
struct Arguments: Sendable {
  var operands: [String] = []
  /// By the flag's name. A switch holds an empty string.
  var given: [String: [String]] = [:]

  /// An operand that the command requires, and that the parser has therefore seen.
  subscript(position: Int) -> String { operand(position) ?? "" }

  func operand(_ position: Int) -> String? { operands.dropFirst(position).first }

  func has(_ flag: Flag) -> Bool { given[flag.name] != nil }

  /// From the command line, or else from the flag's variable.
  func value(_ flag: Flag) -> String? {
    given[flag.name]?.last ?? flag.variable.flatMap(ThisProcess.variable)
  }

  func values(_ flag: Flag) -> [String] { given[flag.name] ?? [] }

  /// A whole number, zero or more. `wanted` describes it in the error.
  func number<Number: FixedWidthInteger>(
    _ flag: Flag, as _: Number.Type = Number.self, wanted: String = "a whole number, such as 20"
  ) throws -> Number? {
    guard let text = value(flag) else { return nil }
    guard let number = Number(text), number >= 0 else {
      throw StoreError.usage(
        "\(flag.name) takes \(wanted).", hint: "Write it in at most 18 digits, without a sign.")
    }
    return number
  }

  func seconds(_ flag: Flag) throws -> Duration? {
    guard let text = value(flag) else { return nil }
    guard let seconds = Double(text), (0...1e9).contains(seconds) else {
      throw StoreError.usage("\(flag.name) takes a number of seconds.", hint: "Write it like 30 or 0.5.")
    }
    return .seconds(seconds)
  }

  func url(_ flag: Flag) -> URL? { value(flag).map(URL.init(argument:)) }

  /// Refuses more than one of these flags.
  func requireAtMostOne(of flags: Flag...) throws {
    let names = flags.filter(has).map(\.name)
    guard names.count > 1 else { return }
    throw StoreError.usage(
      "\(names.joined(separator: " and ")) cannot be used together.", hint: "Give one of them.")
  }
}

extension URL {
  /// A path as the user gave it, which is relative to the working directory.
  init(argument path: String) {
    self.init(fileURLWithPath: ThisProcess.absolute(path.expandingHome), isDirectory: false)
  }
}

extension String {
  /// Shells leave the tilde of `--store=~/x` alone, and so do files of variables.
  var expandingHome: String {
    guard hasPrefix("~/"), let home = ThisProcess.variable("HOME") else { return self }
    return home + dropFirst()
  }
}

extension StoreError {
  /// A command line that makes no sense.
  static func usage(_ message: String, hint: String) -> StoreError {
    StoreError(.invalidArgument, message, hint: hint)
  }
}
