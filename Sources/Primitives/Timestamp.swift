import FoundationEssentials
import Glibc

extension Date {
  /// RFC 3339 in UTC, to the millisecond. Foundation's formatters would double the command's run time.
  package var timestamp: String {
    let fraction = (milliseconds % 1000 + 1000) % 1000
    var seconds = time_t((milliseconds - fraction) / 1000)
    var parts = tm()
    gmtime_r(&seconds, &parts)
    var text = [UInt8](repeating: 0, count: 40)
    let count = strftime(&text, text.count, "%Y-%m-%dT%H:%M:%S", &parts)
    return String(decoding: text[..<count], as: UTF8.self) + "." + String(1000 + fraction).dropFirst() + "Z"
  }
}
