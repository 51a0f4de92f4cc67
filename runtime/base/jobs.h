/* Long jobs that are independent, such as compiling, done side by side. */
#pragma once

typedef void Job(void *env, int index);

/* Does the jobs 0 .. count - 1 on the caller's thread and on some that it starts and ends. */
void run_jobs(Job *job, void *env, int count);

int job_threads(void); /* the most that it uses */
