// An audit of Dirichlet's whole rows.

#ifndef GAMMAD_STATS_AUDIT_ROWS_AUDIT_H_
#define GAMMAD_STATS_AUDIT_ROWS_AUDIT_H_

#include <span>

#include "kernels/work/work.h"
#include "stats/audit/audit.h"

namespace gammad::stats {

// Whether nearly all of these values, taken as rows, add up to 1. A list with
// no dimensions may hold whole rows, or one component of them.
bool AreWholeRows(std::span<const double> values, const Work& work);

// Every value must be a share, and every row must add up to 1. Then it judges
// the work's component, or without one each in turn, until one fails.
AuditReport AuditRows(std::span<const double> values, const Work& work);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_AUDIT_ROWS_AUDIT_H_
