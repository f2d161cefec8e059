// The runtime's reports, as far as the tools read them (docs/reports.md).
#ifndef HAUBERK_ABI_REPORTS_H
#define HAUBERK_ABI_REPORTS_H

#define REPORT_START "hauberk: "
#define REPORT_CORRUPT "corrupt "
#define REPORT_RETURN_ADDRESS "return address"
#define REPORT_GOING_ON "; going on in recover mode"
#define REPORT_ALLOWANCE "; to allow it: "
// A report is cut off to fit, with its newline.
#define REPORT_SIZE 1024
// Of a log file, with its final zero.
#define LONGEST_PATH 400

#endif
