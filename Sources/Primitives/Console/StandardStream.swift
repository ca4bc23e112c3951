import CLinux
import Glibc

/// What a command needs to know of stdin, stdout and stderr.
package enum StandardStream: Int32 {
  case input = 0
  case output = 1
  case error = 2

  package var isTerminal: Bool { isatty(rawValue) == 1 }

  /// Nil unless this is a terminal that knows its size.
  package var width: Int? {
    let columns = clinux_terminal_width(rawValue)
    return columns > 0 ? Int(columns) : nil
  }

  /// For messages: works after cancellation too, and gives up quietly.
  package func show(_ text: String) { writeMessage(text, to: rawValue) }
}

func writeMessage(_ text: String, to descriptor: Int32) {
  var rest = Bytes(text.utf8)
  while !rest.isEmpty, case let count = write(descriptor, rest, rest.count), count > 0 {
    rest.removeFirst(count)
  }
}
